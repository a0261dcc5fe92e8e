//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// grepPatterns each match under 200 lines, past which reins would stop early.
var grepPatterns = []struct{ kind, pattern string }{
	{"Literal", "ErrShortWrite"},
	{"Literal of common letters", "internal state"},
	{"Either case", "(?i)deadline exceeded"},
	{"Alternatives", "ErrShortWrite|ErrNoProgress|ErrBadPattern"},
	{"Literal inside", `func \(\w+ \*Server\) \w+`},
	{"No literal", `[A-Z]{4}[a-z]{9}[0-9]`},
}

// measureGrep has a group for each pattern: reins with ripgrep on its PATH, reins without, and ripgrep.
func (r *rig) measureGrep() ([]group, error) {
	if err := need("rg"); err != nil {
		return nil, err
	}
	goroot, err := exec.CommandContext(r.ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return nil, err
	}
	with := *r.reins()
	if with.project, err = filepath.EvalSymlinks(filepath.Join(strings.TrimSpace(string(goroot)), "src")); err != nil {
		return nil, err
	}
	without := with
	without.environ = append(slices.Clone(with.environ), "PATH="+with.home) // the last one counts
	var groups []group
	for _, p := range grepPatterns {
		arguments, _ := json.Marshal(map[string]string{"pattern": p.pattern})
		tool := []string{with.binary, "tool", "call", "--name", "grep", "--arguments", string(arguments)}
		ripgrep := []string{"rg", "--no-config", "--no-require-git", "--hidden", "--heading", "-n", p.pattern}
		reference, err := with.output(ripgrep...)
		if err != nil {
			return nil, err
		}
		want := matchedLines(reference)
		g, err := r.takeTurns(fmt.Sprintf("%s: `%s`", p.kind, p.pattern), smallBudget,
			&cell{name: "reins", role: ours, run: func() (sample, error) { return with.search(want, tool) }},
			&cell{name: "reins, no rg", role: ours, run: func() (sample, error) { return without.search(want, tool) }},
			&cell{name: "ripgrep", role: floor, run: func() (sample, error) { return with.search(want, ripgrep) }})
		if err != nil {
			return nil, err
		}
		groups = append(groups, g)
	}
	return groups, nil
}

// search times a search, which must find the lines wanted and no others.
func (u *user) search(want []string, argv []string) (sample, error) {
	var out strings.Builder
	s, err := u.run(nil, &out, argv...)
	if err != nil {
		return s, err
	}
	found := out.String()
	var result struct{ Content []struct{ Text string } }
	if json.Unmarshal([]byte(found), &result) == nil && len(result.Content) == 1 {
		found = result.Content[0].Text
	}
	if got := matchedLines(found); !slices.Equal(got, want) {
		return s, fmt.Errorf("%v and ripgrep differ:\ngot  %v\nwant %v", argv, got, want)
	}
	return s, nil
}

// matchedLines reads matches that stand under their files' names, as a sorted list of file:line.
func matchedLines(output string) []string {
	var matches []string
	for block := range strings.SplitSeq(output, "\n\n") {
		file, lines, _ := strings.Cut(block, "\n")
		for line := range strings.Lines(lines) {
			number, _, _ := strings.Cut(line, ":")
			matches = append(matches, file+":"+number)
		}
	}
	slices.Sort(matches)
	return matches
}
