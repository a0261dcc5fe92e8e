package diff_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/internal/frontend/tui/diff"
	"github.com/reins/reins/internal/frontend/tui/style"
)

const sample = "--- a/f\n+++ b/f\n@@ -9,3 +9,3 @@\n keep\r\n-let total = 1\n+let total = 20\n--- sql comment\n@@ -40 +39,2 @@\n+a\x1b[2J line that has to be folded\n\\ No newline\n"

func TestRender(t *testing.T) {
	d := diff.Parse(sample)
	want := []string{
		" 9   keep",
		"10 - let total = 1",
		"10 + let total = 20",
		"11 - -- sql comment",
		"     ⋮",
		`39 + a\x1b[2J line that h`,
		"     as to be folded",
		`     \ No newline`,
	}
	rows := d.Render(25)
	if diff := cmp.Diff(want, strings.Split(ansi.Strip(strings.Join(rows, "\n")), "\n")); diff != "" {
		t.Error(diff)
	}
	if !strings.HasSuffix(rows[2], (style.Green | style.Bold | style.Underline).Paint("20")) {
		t.Errorf("the changed word is not marked: %q", rows[2])
	}
	if got := ansi.Strip(d.Stat()); got != "+2 -2" {
		t.Errorf("stat: got %q", got)
	}
}

func checkFits(t *testing.T, unified string) {
	t.Helper()
	for _, row := range diff.Parse(unified).Render(40) {
		if plain := ansi.Strip(row); style.Width(row) > 40 || style.Clean(plain) != plain {
			t.Fatalf("%q: bad row %q", unified, row)
		}
	}
}

func TestAnyTextFits(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	parts := []string{"\n+", "\n-", "\n ", "\n@@ -1 +", "7", "日本", "旧", "\t", "\r", "\xff", "word ", "\u202e"}
	for range 1000 {
		var b strings.Builder
		for range r.IntN(40) {
			b.WriteString(parts[r.IntN(len(parts))])
		}
		checkFits(t, b.String())
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(checkFits)
}
