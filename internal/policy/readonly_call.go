package policy

import "github.com/reins/reins/internal/tool"

// ReadOnly reports whether a call is known to change nothing.
func ReadOnly(c Context, a tool.Access) bool { return c.describe("", nil, a).readOnly() }
