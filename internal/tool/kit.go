package tool

import (
	"context"
	"slices"
)

// Set is a Kit of fixed tools that hold nothing to close.
type Set []Tool

// Tools implements Kit.
func (s Set) Tools(context.Context) []Tool { return slices.Clone(s) }

// Close implements Kit.
func (Set) Close() {}

// Join makes one Kit of several. Where two tools share a name the first is
// kept, so that a later kit cannot take a built-in tool's place.
func Join(kits ...Kit) Kit { return joined(kits) }

type joined []Kit

func (j joined) Tools(ctx context.Context) []Tool {
	var tools []Tool
	taken := map[string]bool{}
	for _, kit := range j {
		for _, t := range kit.Tools(ctx) {
			if name := t.Spec().Name; !taken[name] {
				taken[name] = true
				tools = append(tools, t)
			}
		}
	}
	return tools
}

func (j joined) Close() {
	for _, kit := range slices.Backward(j) {
		kit.Close()
	}
}
