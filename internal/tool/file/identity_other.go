//go:build !linux && !darwin

package file

import "io/fs"

// impersonate reports false: here only a write in place is known to keep a file's attributes.
func impersonate(_, _ string, _ fs.FileInfo) bool { return false }
