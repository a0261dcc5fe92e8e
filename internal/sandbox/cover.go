package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/tool"
)

const (
	// A search for the files of the deny rules is made before each command if
	// it sees at most smallSearch names, and otherwise once in searchLife.
	smallSearch = 2000
	searchLife  = 30 * time.Second
	// Past maxSearch names or maxDenied matches, a command does not run.
	maxSearch = 1_000_000
	maxDenied = 2000
)

// guard is how a path is protected. Each one does all that those before it do.
type guard int

const (
	// pinned cannot be renamed or removed, so what is protected under it keeps its name.
	pinned guard = iota + 1
	readOnly
	// blank looks empty, which programs take better than an error.
	blank
	// barred cannot be opened, so that git does not take it for emptied and commit that.
	barred
)

// covers maps resolved paths, which need not exist, to their guards.
type covers map[string]guard

func coversFor(limits tool.Limits, writable []string, denied []tool.Denied) covers {
	all := covers{}
	add := func(path string, g guard) {
		if open := underAny(writable, path); open && g == blank {
			g = barred
		} else if !open && g < blank {
			return
		}
		all[path] = max(all[path], g)
		for dir := filepath.Dir(path); dir != "/" && underAny(writable, filepath.Dir(dir)); dir = filepath.Dir(dir) {
			all[dir] = max(all[dir], pinned)
		}
	}
	addLinked := func(path string, g guard) {
		target := fspath.Resolve(path)
		if add(target, g); target != path {
			add(filepath.Join(fspath.Resolve(filepath.Dir(path)), filepath.Base(path)), pinned)
		}
	}
	for _, path := range limits.Hidden {
		add(path, blank)
	}
	for _, path := range limits.ReadOnly {
		if exists(path) {
			addLinked(path, readOnly)
		}
	}
	for _, d := range denied {
		if d.Readable {
			addLinked(d.Base, readOnly)
		} else {
			addLinked(d.Base, blank)
		}
	}
	return all
}

// settleAbsent returns the read-only paths that do not exist, since only what
// exists can be covered. A folder for hooks is harmless, so it is made instead.
func settleAbsent(paths []string) (absent []string) {
	for _, path := range paths {
		dir, name := filepath.Split(path)
		if name == redirect && isGitDir(dir) { // git never puts one there, so a job did
			_ = setAside(path)
		}
		if !exists(path) && (name != "hooks" || !isGitDir(dir) || os.Mkdir(path, 0o755) != nil) {
			absent = append(absent, path)
		}
	}
	return absent
}

// sweep renames the read-only paths that a command has created, and says what it did.
func (p *Plan) sweep() (notes []string) {
	for _, path := range p.absent {
		if !exists(path) {
			continue
		}
		if err := setAside(path); err != nil {
			notes = append(notes, fmt.Sprintf("the sandbox does not let commands create %s, and could not move it aside (%v); tell the user", path, err))
		} else {
			notes = append(notes, fmt.Sprintf("the sandbox does not let commands create %s, so it was renamed to end in .blocked; use the write tool, which asks the user", path))
		}
	}
	return notes
}

func setAside(path string) error {
	aside := path + ".blocked"
	for n := 2; exists(aside); n++ {
		aside = fmt.Sprintf("%s.%d.blocked", path, n)
	}
	return os.Rename(path, aside)
}

// search finds the files that deny rules name.
type search struct {
	mu sync.Mutex
	// found holds for rules until then.
	rules, found []tool.Denied
	until        time.Time
}

// find returns what exists of the rules' paths, each without a glob.
func (s *search) find(rules []tool.Denied) ([]tool.Denied, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var plain []tool.Denied
	globs := map[string][]tool.Denied{}
	for _, rule := range rules {
		if rule.Glob != "" {
			globs[rule.Base] = append(globs[rule.Base], rule)
		} else if exists(rule.Base) {
			plain = append(plain, rule)
		}
	}
	if !slices.Equal(rules, s.rules) || time.Now().After(s.until) {
		var w walk
		for base, rules := range globs {
			if err := w.match(fspath.Resolve(base), rules); err != nil {
				return nil, err
			}
		}
		if s.rules, s.found, s.until = rules, w.found, time.Now(); w.seen > smallSearch {
			s.until = s.until.Add(searchLife)
		}
	}
	return append(plain, s.found...), nil
}

type walk struct {
	found []tool.Denied
	seen  int
}

func (w *walk) match(base string, rules []tool.Denied) error {
	return filepath.WalkDir(base, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == base {
			return nil
		}
		if w.seen++; w.seen > maxSearch || len(w.found) > maxDenied {
			return fmt.Errorf("the deny rules under %s span over %d names or match over %d, which is more than the sandbox can cover; "+
				"ask the user to name folders in them instead", base, maxSearch, maxDenied)
		}
		rel := strings.TrimPrefix(path[len(base):], "/")
		deeper := false
		for _, rule := range rules {
			if doublestar.MatchUnvalidated(rule.Glob, rel) {
				w.found = append(w.found, tool.Denied{Base: path, Readable: rule.Readable})
			} else if strings.Contains(rule.Glob, "**") || strings.Count(rule.Glob, "/") > strings.Count(rel, "/") {
				deeper = true
			}
		}
		if entry.IsDir() && (!deeper || entry.Name() == ".git" || entry.Name() == "node_modules") {
			return filepath.SkipDir
		}
		return nil
	})
}
