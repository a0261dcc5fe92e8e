//go:build !unix

package config

import "os"

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{
		exists: true, dir: info.IsDir(), regular: info.Mode().IsRegular(),
		size: info.Size(), changed: info.ModTime().UnixNano(),
	}
}
