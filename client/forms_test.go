package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"testing"

	"github.com/reins/reins/client"
	"github.com/reins/reins/internal/rpc"
	"github.com/reins/reins/protocol"
)

// signIn asks for a name, opens a page and waits for a callback or a paste.
func signIn(ctx context.Context, callback <-chan string) (string, error) {
	name, err := rpc.Park(ctx, protocol.Form{Kind: protocol.FormInput, Name: "Name"})
	if err != nil {
		return "", err
	}
	if _, err := rpc.Park(ctx, protocol.Form{Kind: protocol.FormOpenURL, URL: "http://127.0.0.1/", Input: "text"}); err != nil {
		return "", err
	}
	select {
	case code := <-callback:
		return name.Input + code, nil
	case pasted := <-rpc.Answers(ctx):
		return name.Input + pasted.Input, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func TestCallWithForms(t *testing.T) {
	callback, ended := make(chan string, 1), make(chan struct{}, 1)
	r := rpc.NewRegistry("")
	rpc.Handle(r, "t/login", "", func(ctx context.Context, _ none) (string, error) {
		defer func() { ended <- struct{}{} }()
		return signIn(ctx, callback)
	})
	c := connect(t, r)

	atPasteField := func(paste func(context.Context) (protocol.Answer, error)) client.Prompt {
		return func(ctx context.Context, form protocol.Form) (protocol.Answer, error) {
			switch {
			case form.Name == "Name":
				return protocol.Answer{Kind: protocol.AnswerText, Input: "me:"}, nil
			case form.Kind == protocol.FormOpenURL:
				return protocol.Answer{Kind: protocol.AnswerOpened, URL: form.URL}, nil
			}
			return paste(ctx)
		}
	}
	for name, test := range map[string]struct {
		prompt      client.Prompt
		result, err string
	}{
		"browser": {result: `"me:called"`, prompt: atPasteField(func(ctx context.Context) (protocol.Answer, error) {
			callback <- "called"
			<-ctx.Done()
			return protocol.Answer{}, ctx.Err()
		})},
		"paste": {result: `"me:pasted"`, prompt: atPasteField(func(context.Context) (protocol.Answer, error) {
			return protocol.Answer{Kind: protocol.AnswerText, Input: "pasted"}, nil
		})},
		"cancel": {result: `{"ok":false}`, err: "cancelled", prompt: atPasteField(func(context.Context) (protocol.Answer, error) {
			return protocol.Answer{Kind: protocol.AnswerCancel}, nil
		})},
		"prompt fails": {err: "EOF", prompt: func(context.Context, protocol.Form) (protocol.Answer, error) {
			return protocol.Answer{}, io.EOF
		}},
		"no prompt": {err: "missing input: Name"},
	} {
		var result json.RawMessage
		err := c.CallWithForms(t.Context(), "t/login", nil, &result, test.prompt)
		if string(result) != test.result || (err == nil) != (test.err == "") || err != nil && err.Error() != test.err {
			t.Errorf("%s: got %s, %v; want %s, %s", name, result, err, test.result, test.err)
		}
		if errors.Is(err, client.ErrCancelled) != (name == "cancel") {
			t.Errorf("%s: got %#v", name, err)
		}
		<-ended // no handler is left parked
	}
}
