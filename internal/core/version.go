package core

import "runtime/debug"

// release is set by the linker in a release build; see .goreleaser.yaml.
var release string

// Version is the release's tag, or else the module version that the Go
// toolchain stamped on this binary, or "dev".
func Version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
