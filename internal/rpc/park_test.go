package rpc_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/reins/reins/internal/rpc"
	"github.com/reins/reins/protocol"
)

// withForms adds t/ask, which asks two questions, and t/login, which waits for
// callback. Each reports how it ended.
func withForms(callback <-chan string) (*rpc.Registry, <-chan error) {
	r, ended := newRegistry(), make(chan error, 100)
	rpc.Handle(r, "t/ask", "", func(ctx context.Context, _ none) (_ string, err error) {
		defer func() { ended <- err }()
		key, err := rpc.Park(ctx, protocol.Form{Kind: protocol.FormInput, Name: "API key", Description: "\") (evil \\\n", Secret: true})
		if err != nil {
			return "", fmt.Errorf("ask for the key: %w", err)
		}
		_, err = rpc.Park(ctx, protocol.Form{Kind: protocol.FormConfirm, Name: "Save?"})
		return key.Input, err
	}, rpc.Ordered)
	rpc.Handle(r, "t/login", "", func(ctx context.Context, _ none) (_ string, err error) {
		defer func() { ended <- err }()
		if _, err := rpc.Park(ctx, protocol.Form{Kind: protocol.FormOpenURL, URL: "http://127.0.0.1/a", Input: "text"}); err != nil {
			return "", err
		}
		select {
		case code := <-callback:
			return code, nil
		case pasted := <-rpc.Answers(ctx):
			return pasted.Input, nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	})
	return r, ended
}

func (p peer) parked(r reply) protocol.Parked {
	p.t.Helper()
	if r.Error != nil {
		p.t.Fatalf("got %s, want a form", r)
	}
	return decode[protocol.Parked](p.t, r.Result)
}

func answer(form protocol.Parked, kind, input string) string {
	return fmt.Sprintf(`{"pending":%q,"kind":%q,"input":%q}`, form.Pending, kind, input)
}

func TestFormsLeadToTheResult(t *testing.T) {
	r, _ := withForms(nil)
	p := connect(t, r)
	first := p.parked(p.call("t/ask", "{}"))
	if want := `(harness/input :name "API key" :description "\") (evil \\\n" :secret #t)`; first.Form != "ui" || first.Body != want {
		t.Errorf("got %+v, want the body %s", first, want)
	}
	p.parked(p.call("t/ask", "{}")) // a parked call holds up no other, even an ordered one

	gone := "-32000 no form '" + first.Pending + "' is pending in this session | it was answered already, or another session parked it; call the method again"
	stranger := connect(t, r)
	stranger.expect(stranger.call("ui/resolve", answer(first, "text", "theirs")), gone)

	second := p.parked(p.call("ui/resolve", answer(first, "text", "k")))
	p.expect(p.call("ui/resolve", answer(first, "text", "again")), gone)
	p.expect(p.call("ui/resolve", answer(second, "text", "no")), "-32602 'text' does not answer this confirm form | send accept or cancel")
	p.expect(p.call("ui/resolve", answer(second, "accept", "")), `"k"`)
}

func TestDecliningCancelsTheCall(t *testing.T) {
	for name, decline := range map[string]func(peer, protocol.Parked){
		"cancel": func(p peer, f protocol.Parked) {
			p.expect(p.call("ui/resolve", answer(f, "cancel", "")), `{"ok":false}`)
		},
		"dismiss": func(p peer, f protocol.Parked) {
			p.expect(p.call("ui/resolve", answer(f, "dismiss", "")), `{"ok":false}`)
		},
		"close": func(p peer, _ protocol.Parked) { p.Close() },
		"drain": func(p peer, _ protocol.Parked) { p.Drain(t.Context()) },
	} {
		r, ended := withForms(nil)
		p := connect(t, r)
		decline(p, p.parked(p.call("t/ask", "{}")))
		if err := <-ended; !errors.Is(err, rpc.ErrCancelled) {
			t.Errorf("%s: the handler got %v", name, err)
		}
	}
}

func TestSignInEndsByCallbackPasteOrCancel(t *testing.T) {
	callback := make(chan string)
	r, _ := withForms(callback)
	p := connect(t, r)
	open := func() protocol.Parked {
		form := p.parked(p.call("t/login", "{}"))
		p.send(1, "ui/resolve", answer(form, "opened", ""))
		return form
	}

	open()
	callback <- "from the browser"
	p.expect(p.next(), `"from the browser"`)

	for kind, want := range map[string]string{"text": `"pasted"`, "cancel": `{"ok":false}`} {
		p.send(2, "ui/resolve", answer(open(), kind, "pasted"))
		p.expect(p.next(), want)
		p.expect(p.next(), want)
	}
}

func TestAnOutcomeWaitsForItsAnswer(t *testing.T) {
	r, stop := newRegistry(), make(chan context.CancelFunc, 1)
	rpc.Handle(r, "t/early", "", func(ctx context.Context, _ none) (string, error) {
		ctx, cancel := context.WithCancel(ctx)
		stop <- cancel
		_, err := rpc.Park(ctx, protocol.Form{Kind: protocol.FormOpenURL, URL: "http://127.0.0.1/a"})
		close(stop)
		return fmt.Sprint("carried on after ", err), nil
	})
	p := connect(t, r)
	form := p.parked(p.call("t/early", "{}"))
	(<-stop)()
	<-stop
	p.expect(p.call("ui/resolve", answer(form, "opened", "")), `"carried on after context canceled"`)
}

func TestAnExchangeCannotPark(t *testing.T) {
	r, _ := withForms(nil)
	got := decode[reply](t, r.Exchange(t.Context(), request(1, "t/ask", "{}"))).String()
	if !strings.HasPrefix(got, "-32000 ask for the key: missing input: API key | pass it in the params") {
		t.Errorf("got %s", got)
	}
}

func TestUnansweredFormsAreBounded(t *testing.T) {
	r, _ := withForms(nil)
	p := connect(t, r)
	for range 64 {
		p.parked(p.call("t/login", "{}"))
	}
	p.expect(p.call("t/login", "{}"), "-32000 this session has 64 unanswered forms | answer or cancel some with ui/resolve")
}
