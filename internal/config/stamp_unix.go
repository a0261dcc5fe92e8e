//go:build unix

package config

import "golang.org/x/sys/unix"

func stampOf(path string) stamp {
	var s unix.Stat_t
	if unix.Lstat(path, &s) != nil {
		return stamp{}
	}
	if s.Mode&unix.S_IFMT == unix.S_IFLNK && unix.Stat(path, &s) != nil {
		return stamp{dangling: true}
	}
	kind := s.Mode & unix.S_IFMT
	return stamp{
		exists: true, dir: kind == unix.S_IFDIR, regular: kind == unix.S_IFREG, executable: s.Mode&0o111 != 0,
		size: s.Size, inode: s.Ino, changed: s.Ctim.Nano(),
	}
}
