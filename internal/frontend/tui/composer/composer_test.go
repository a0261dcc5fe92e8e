package composer_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/reins/reins/internal/frontend/tui/composer"
	"github.com/reins/reins/internal/frontend/tui/style"
)

func TestKeys(t *testing.T) {
	for _, c := range []struct{ text, keys, want string }{
		{"one two", "alt+b", "one ^two"},
		{"one two", "ctrl+a alt+f", "one^ two"},
		{"a src/b.go ", "ctrl+w", "a ^"},
		{"a src/b.go", "alt+backspace", "a src/b.^"},
		{"one two", "ctrl+w home ctrl+y", "two^one "},
		{"one\ntwo", "ctrl+u ctrl+u", "one^"},
		{"one\ntwo", "up home ctrl+k ctrl+k", "^two"},
		{"one two", "ctrl+u ctrl+_", "one two^"},
		{"a👨‍👩‍👧e\u0301", "backspace left", "a^👨‍👩‍👧"},
		{"日本語\nabcd", "up", "日本^語\nabcd"},
		{"aaaa bbbb cccc dddd ee", "up", "aaaa bb^bb cccc dddd ee"},
		{"a", "ctrl+j shift+enter alt+enter", "a\n\n\n^"},
		{"a\r\nb\x1b[31m\rc", "", "a\nb\nc^"},
	} {
		var e composer.Editor
		e.Paste(c.text)
		e.View(18, 5)
		for key := range strings.FieldsSeq(c.keys) {
			e.Key(key)
		}
		if e.Insert("^"); e.Value() != c.want {
			t.Errorf("%q after %s: got %q, want %q", c.text, c.keys, e.Value(), c.want)
		}
	}
}

func TestLongPasteCollapsesAndOpens(t *testing.T) {
	long := strings.Repeat("line\n", 50)
	var e composer.Editor
	e.Insert("see ")
	e.Paste(long)
	if e.Shown() != "see [paste 1: 50 lines]" || e.Value() != "see "+long {
		t.Fatalf("shown %q, value %q", e.Shown(), e.Value())
	}
	if e.Key("backspace"); e.Value() != "see " {
		t.Errorf("backspace left %q", e.Value())
	}
	e.Key("ctrl+_")
	if e.OpenPaste(); e.Shown() != "see "+long {
		t.Errorf("opened: %q", e.Shown())
	}
}

func TestMaskedTextIsNeverDrawn(t *testing.T) {
	e := composer.Editor{Masked: true}
	e.Paste("sk-secret")
	if lines, x, _ := e.View(40, 3); !slices.Equal(lines, []string{"•••••••••"}) || x != 9 {
		t.Errorf("got %q, caret at %d", lines, x)
	}
}

func TestCaretStaysInViewWhateverIsTyped(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	keys := strings.Fields("left right up down home end alt+b alt+f backspace delete ctrl+w ctrl+u ctrl+k ctrl+y ctrl+_ ctrl+j alt+d")
	texts := []string{"a", " ", "   ", "日", "👍🏽", "\t", "longword", strings.Repeat("x\n", 20)}
	var e composer.Editor
	for range 5000 {
		if r.IntN(2) == 0 {
			e.Paste(texts[r.IntN(len(texts))])
		} else {
			e.Key(keys[r.IntN(len(keys))])
		}
		lines, x, y := e.View(12, 4)
		if x >= 12 || y >= len(lines) || len(lines) > 4 || style.Width(lines[y]) > 12 || !utf8.ValidString(e.Value()) {
			t.Fatalf("caret %d,%d in %q", x, y, lines)
		}
		if len(e.Shown()) > 200 {
			e.Take()
		}
	}
}

func TestHistoryIsSharedAndKeepsTheDraft(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	if err := os.WriteFile(path, []byte("\ufeff\"old\"\r\n\"cut sho\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	first, second := composer.OpenHistory(path), composer.OpenHistory(path)
	for _, err := range []error{first.Add("a\nb"), second.Add("c"), first.Add("a\nb")} {
		if err != nil {
			t.Fatal(err)
		}
	}
	var e composer.Editor
	e.Insert("draft")
	var got []string
	for _, step := range []int{1, 1, 1, 1, -1, -1, -1, -1} {
		first.Step(&e, step)
		got = append(got, e.Value())
	}
	if want := []string{"a\nb", "c", "old", "old", "c", "a\nb", "draft", "draft"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHistoryDropsItsOlderHalf(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	h := composer.OpenHistory(path)
	for _, entry := range []string{strings.Repeat("a", 6<<20), strings.Repeat("b", 3<<20), "c"} {
		if err := h.Add(entry); err != nil {
			t.Fatal(err)
		}
	}
	if got := composer.OpenHistory(path).Entries(); len(got) != 2 || got[0] != "c" || got[1][0] != 'b' {
		t.Errorf("got %d entries", len(got))
	}
}
