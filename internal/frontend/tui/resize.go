package tui

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/reins/reins/internal/frontend/tui/style"
)

// resizeCalm is how long a size must have held for its frame surely to be on the screen.
const resizeCalm = 200 * time.Millisecond

// resize takes a new size. A terminal that narrows wraps the live area again,
// and Bubble Tea, which finds the top of it by counting rows up from the
// cursor, would leave the first of them behind. So the cursor is raised by the
// rows gained. Too far would erase finished text, so in doubt it stays.
func (m *model) resize(width, height int) {
	if width < m.width && m.pager == nil && time.Since(m.resized) > resizeCalm && m.rewraps() {
		if gained := m.drawn.rowsGained(max(width, 1)); gained > 0 {
			io.WriteString(m.opts.Output, ansi.CursorUp(gained))
		}
	}
	m.width, m.height, m.resized = max(width, minWidth), max(height, minHeight), time.Now()
}

// rowsGained counts the rows that wrapping the frame to width adds above its cursor.
func (f frame) rowsGained(width int) int {
	if f.cursor == nil {
		return 0
	}
	gained := max(f.cursor.X-1, 0) / width
	for _, row := range f.rows[:f.cursor.Y] {
		gained += max(style.Width(strings.TrimRight(ansi.Strip(row), " "))-1, 0) / width
	}
	return gained
}

// rewraps reports a terminal that is known to wrap its lines again. xterm, for one, cuts them.
func (m *model) rewraps() bool {
	if m.getenv("XTERM_VERSION") != "" && m.getenv("TMUX") == "" {
		return false // the variables below may be those of a terminal that started it
	}
	return slices.ContainsFunc([]string{"TMUX", "TERM_PROGRAM", "VTE_VERSION", "KONSOLE_VERSION", "KITTY_WINDOW_ID", "WT_SESSION"},
		func(name string) bool { return m.getenv(name) != "" })
}
