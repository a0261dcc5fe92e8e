package shell

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/internal/tool"
)

const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// program is what a launcher starts.
type program struct {
	path          string
	argv, environ []string
	// extra files become descriptors 3 and up, outside the sandbox.
	extra []*os.File
}

func (p program) running(line string) program {
	p.argv = append(slices.Clip(p.argv), "-c", "--", line)
	return p
}

// findShell picks bash from the thread's PATH, or else sh.
func findShell(env tool.Env) program {
	dirs := searchPath(env.Environ)
	environ := childEnviron(env, dirs)
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, "bash")); err == nil {
			// Without --norc, bash reads ~/.bashrc when it thinks that sshd started it.
			return program{path: path, argv: []string{"bash", "--norc"}, environ: environ}
		}
	}
	return program{path: "/bin/sh", argv: []string{"sh"}, environ: environ}
}

// searchPath is PATH without its relative entries, through which a file in
// the workspace could pose as a read-only program.
func searchPath(environ []string) []string {
	var dirs []string
	for _, entry := range environ {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			dirs = slices.DeleteFunc(filepath.SplitList(value), func(dir string) bool { return !filepath.IsAbs(dir) })
		}
	}
	if len(dirs) == 0 {
		return filepath.SplitList(defaultPath)
	}
	return dirs
}

// childEnviron makes sure that nothing waits for a person, and that a command
// means what policy took it to mean.
func childEnviron(env tool.Env, path []string) []string {
	set := []string{
		"PATH=" + strings.Join(path, string(filepath.ListSeparator)), "PWD=" + env.Workspace, "TERM=dumb", "NO_COLOR=1",
		"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat", "SYSTEMD_PAGER=cat", "AWS_PAGER=",
		"EDITOR=false", "VISUAL=false", "GIT_EDITOR=false", "GIT_SEQUENCE_EDITOR=false", "GIT_TERMINAL_PROMPT=0",
	}
	unset := []string{
		"BASH_ENV", "ENV", "SHELLOPTS", "BASHOPTS", "BASH_COMPAT", "BASH_XTRACEFD", "POSIXLY_CORRECT", "PS4", "IFS",
		"CDPATH", "GLOBIGNORE", "EXECIGNORE", "OLDPWD", "GREP_OPTIONS", "RIPGREP_CONFIG_PATH", "GPG_TTY",
	}
	kept := slices.DeleteFunc(slices.Clone(env.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		replaced := slices.ContainsFunc(set, func(ours string) bool { return strings.HasPrefix(ours, name+"=") })
		return replaced || slices.Contains(unset, name) || strings.Contains(name, "BASH_FUNC")
	})
	return append(kept, set...)
}
