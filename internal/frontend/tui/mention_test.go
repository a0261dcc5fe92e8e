package tui

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestMentionsInProse(t *testing.T) {
	got := mentions(`@a.png, (@b/c.go) me@example.test @ @"d e.png" and @a.png again`)
	if want := []string{"a.png", "b/c.go", "d e.png"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func checkMention(t *testing.T, path string) {
	t.Helper()
	if path == "" || len(path) > 500 {
		return
	}
	if got := mentions("see " + mention(path) + ", please"); !slices.Equal(got, []string{path}) {
		t.Fatalf("%q was read back as %q", path, got)
	}
}

func TestAnyPathCanBeMentioned(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	parts := []string{"a", "/", " ", "@", `"`, "'", "`", `\`, ".", "(", ")", "\n", "\x1b", "\xff", "語"}
	for range 2000 {
		var path strings.Builder
		for range r.IntN(6) {
			path.WriteString(parts[r.IntN(len(parts))])
		}
		checkMention(t, path.String())
	}
}

func FuzzMention(f *testing.F) {
	f.Add(`art/my "logo" @2x.png`)
	f.Fuzz(checkMention)
}
