package style_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/reins/reins/internal/frontend/tui/style"
)

func texts(rows []style.Line) (out []string) {
	for _, row := range rows {
		out = append(out, row.Text())
	}
	return out
}

func TestWrap(t *testing.T) {
	for text, want := range map[string][]string{
		"one two three":   {"one two", "three"},
		"unbreakableword": {"unbreak", "ablewor", "d"},
		"日本語の文章です":        {"日本語", "の文章", "です"},
		"ab 日本、語":         {"ab 日", "本、語"},
		"1️⃣e\u0301👍🏽x":   {"1️⃣e\u0301👍🏽", "x"},
	} {
		if got := texts(style.Line{{Text: text}}.Wrap(7)); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestWrapFitsAndLosesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	parts := []string{" ", "  ", "a", "word", "日", "。", "👍🏽", "e\u0301", "1️⃣"}
	for range 2000 {
		var line style.Line
		for range r.IntN(30) {
			line = line.Add(style.Style(r.IntN(2))*style.Bold, parts[r.IntN(len(parts))])
		}
		width := 2 + r.IntN(12)
		for _, row := range append(line.Wrap(width), line.Fold(width)...) {
			if style.Width(row.String()) > width {
				t.Fatalf("%q at %d: row %q is too wide", line.Text(), width, row.Text())
			}
		}
		if got := strings.Join(texts(line.Fold(width)), ""); got != line.Text() {
			t.Fatalf("folding %q gave %q", line.Text(), got)
		}
		if got := strings.Join(texts(line.Wrap(width)), ""); strings.ReplaceAll(got, " ", "") != strings.ReplaceAll(line.Text(), " ", "") {
			t.Fatalf("wrapping %q gave %q", line.Text(), got)
		}
	}
}

func TestRevealSpellsOutWhatIsHidden(t *testing.T) {
	got := ansi.Strip(style.Reveal(style.Plain, "ls\r\x1b[2K é\u202e\u200b\u00a0\u3164\xff").String())
	if want := `ls\r\x1b[2K é\u202e\u200b\u00a0\u3164\xff`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFoldedRowsStandAlone(t *testing.T) {
	got := style.Folded([]string{"a" + style.Red.Paint("b語👍🏽c")}, 5)
	if want := []string{"a" + style.Red.Paint("b語"), style.Red.Paint("👍🏽c")}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
