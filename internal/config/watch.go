package config

import (
	"errors"
	"os"
	"time"
)

// stamp changes whenever its file does.
type stamp struct {
	exists, dir, regular, executable bool
	// dangling marks a link that leads nowhere, which does not count as existing.
	dangling bool

	size  int64
	inode uint64
	// changed is in Unix nanoseconds. Where it can, it is the time that no program can set.
	changed int64
}

// settled reports whether a later write would be sure to give another stamp.
// File clocks tick coarsely, and some only every two seconds.
func (s stamp) settled(now time.Time) bool {
	tick := 20 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return now.Sub(time.Unix(0, s.changed)).Abs() > tick
}

// watch reads files, and can later tell cheaply whether any has changed.
// It stamps each file before it reads it.
type watch struct {
	began  time.Time
	stamps map[string]stamp
	// data keeps the JSON files, so that the bytes applied are the bytes that were hashed.
	data map[string][]byte
}

func newWatch() *watch {
	return &watch{began: time.Now(), stamps: map[string]stamp{}, data: map[string][]byte{}}
}

func (w *watch) stat(path string) stamp {
	s, ok := w.stamps[path]
	if !ok {
		s = stampOf(path)
		w.stamps[path] = s
	}
	return s
}

func (w *watch) unchanged() bool {
	for path, s := range w.stamps {
		if !s.settled(w.began) || stampOf(path) != s {
			return false
		}
	}
	return true
}

// read returns a file's bytes, the same each time. A missing file has none.
func (w *watch) read(path string) ([]byte, error) {
	if data, ok := w.data[path]; ok {
		return data, nil
	}
	w.stat(path)
	data, err := readFile(path, maxFileSize)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	w.data[path] = data
	return data, nil
}

func (w *watch) document(path string) (*document, error) {
	data, err := w.read(path)
	if err != nil {
		return nil, err
	}
	return parseDocument(path, data)
}

// list returns the sorted names in a folder, and none if it cannot be read.
func (w *watch) list(dir string) []string {
	if !w.stat(dir).dir {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}
