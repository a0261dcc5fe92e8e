package tool

import (
	"context"

	"github.com/reins/reins/protocol"
)

// Asker shows the user a form and waits for the answer, or for ctx to end. A
// form that is declined, or that nobody can see, is answered with a cancel.
type Asker func(ctx context.Context, form protocol.Form) protocol.Answer

type askerKey struct{}

// WithAsker lets the call that runs under ctx ask the user.
func WithAsker(ctx context.Context, ask Asker) context.Context {
	return context.WithValue(ctx, askerKey{}, ask)
}

// Ask puts a form to the user of the call that runs under ctx.
func Ask(ctx context.Context, form protocol.Form) protocol.Answer {
	if ask, ok := ctx.Value(askerKey{}).(Asker); ok {
		return ask(ctx, form)
	}
	return protocol.Answer{Kind: protocol.AnswerCancel}
}
