package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/text"
)

const maxInstructionBytes = 256 << 10

// readInstructions joins the home's instruction file and those from the
// repository's root down to the workspace. A file that cannot be used is left
// out, with a notice.
func readInstructions(home, workspace string) (instructions string, notices []string) {
	var b strings.Builder
	add := func(dir, label, confine string) {
		name, body, err := readInstructionFile(dir, confine)
		if err != nil {
			notices = append(notices, fmt.Sprintf("Left out %s: %v.", name, err))
		} else if body != "" {
			fmt.Fprintf(&b, "<instructions from=%q>\n%s\n</instructions>\n", filepath.ToSlash(filepath.Join(label, name)), body)
		}
	}
	add(home, "user", "")
	root := fspath.RepoRoot(workspace)
	dirs := []string{workspace}
	for dir := workspace; dir != root && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	for _, dir := range slices.Backward(dirs) {
		label, _ := filepath.Rel(root, dir)
		add(dir, label, root)
	}
	return b.String(), notices
}

// readInstructionFile reads dir's AGENTS.md, or else its CLAUDE.md. A link may
// not leave confine, since a cloned repository could aim one at the user's keys.
func readInstructionFile(dir, confine string) (name, body string, err error) {
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if rel, _ := filepath.Rel(confine, fspath.Resolve(path)); confine != "" && !filepath.IsLocal(rel) {
			return name, "", fmt.Errorf("%s is a link that leaves the repository; copy the file in", path)
		}
		body, err := text.ReadFile(path, maxInstructionBytes)
		return name, strings.TrimSpace(body), err
	}
	return "", "", nil
}
