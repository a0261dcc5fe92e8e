package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrBusy means that another process owns the thread.
var ErrBusy = errors.New("another reins process is working on this thread")

// Lock is ownership of a thread. The OS releases it if the process dies.
type Lock struct{ file *flock.Flock }

// Lock takes ownership of a thread without waiting, or returns ErrBusy.
func (s *Store) Lock(threadID string) (*Lock, error) {
	dir := filepath.Join(s.home, "locks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, cannotLock(err)
	}
	path := filepath.Join(dir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(threadID))))
	for {
		file := flock.New(path)
		if locked, err := file.TryLock(); err != nil {
			return nil, cannotLock(err)
		} else if !locked {
			return nil, ErrBusy
		}
		held, err := file.Stat()
		if err != nil {
			file.Close()
			return nil, cannotLock(err)
		}
		// The last owner may have removed the file between our open and our lock.
		if named, err := os.Stat(path); err == nil && os.SameFile(held, named) {
			return &Lock{file}, nil
		}
		file.Close()
	}
}

func cannotLock(err error) error {
	return fmt.Errorf("cannot lock the thread: %w; check the home's permissions and free space", err)
}

// Unlock gives the thread up.
func (l *Lock) Unlock() {
	os.Remove(l.file.Path())
	l.file.Close()
}
