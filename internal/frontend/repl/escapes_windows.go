package repl

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes asks a console to obey escape sequences, and reports whether it will.
func enableEscapes(screen *os.File) bool {
	var mode uint32
	handle := windows.Handle(screen.Fd())
	return windows.GetConsoleMode(handle, &mode) == nil &&
		windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
