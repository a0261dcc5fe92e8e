//go:build !windows

package repl

import "os"

// enableEscapes has nothing to do: only a Windows console must be asked.
func enableEscapes(*os.File) bool { return true }
