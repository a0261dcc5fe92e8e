package engine

import (
	"context"

	"github.com/reins/reins/protocol"
)

type ceilingKey struct{}

// WithCeiling marks ctx as an internal caller's, such as a skill's or a hook's.
// Whatever it submits or calls has the given provenance, and no op can raise that.
func WithCeiling(ctx context.Context, provenance string) context.Context {
	if ceiling(ctx) != protocol.ExternalUser {
		return ctx
	}
	return context.WithValue(ctx, ceilingKey{}, provenance)
}

// ceiling returns the most trusted provenance that the caller may claim.
func ceiling(ctx context.Context) string {
	if provenance, ok := ctx.Value(ceilingKey{}).(string); ok {
		return provenance
	}
	return protocol.ExternalUser
}

// underCeiling lowers a message to the caller's provenance, and refuses the
// ops that act with the user's own authority.
func underCeiling(ctx context.Context, op protocol.Op) (protocol.Op, error) {
	limit := ceiling(ctx)
	if limit == protocol.ExternalUser {
		return op, nil
	}
	switch o := op.(type) {
	case protocol.SendMessage:
		o.Provenance = limit
		return o, nil
	case protocol.Cancel, protocol.DynamicToolResult:
		return op, nil
	}
	return op, invalid("only the user may send %s, and this caller is %s", op.Kind(), limit)
}
