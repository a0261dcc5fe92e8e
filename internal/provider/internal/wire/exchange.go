package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"github.com/reins/reins/internal/provider"
)

const (
	// maxEventBytes bounds one event, and maxErrorBytes what is read of an error.
	maxEventBytes = 32 << 20
	maxErrorBytes = 64 << 10
	maxRedirects  = 5
)

var (
	errCut      = errors.New("the reply was cut off")
	errGarbled  = errors.New("the reply held an event that is not JSON")
	errTooLarge = errors.New("the reply is too large")
)

// client is shared by every model, so that a connection outlives its turn.
var client = sync.OnceValue(func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 32
	transport.DisableCompression = true  // a compressing proxy holds deltas back
	transport.WriteBufferSize = 64 << 10 // most requests then take one write and no further buffer
	// Without pings, a retry after the machine has slept lands on the same dead connection.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 30 * time.Second}
	return &http.Client{Transport: transport, CheckRedirect: checkRedirect}
})

// checkRedirect keeps the key and the conversation with the server that they were meant for.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	if next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host ||
		next.Method != first.Method || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// exchange is one attempt at a model call.
type exchange struct {
	*model
	key string
	// answered reports that the server got as far as sending headers.
	answered bool
}

func (x *exchange) run(ctx context.Context, body []byte, draft *Draft, decoder Decoder) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	req, err := x.request(ctx, body)
	if err != nil {
		return err
	}
	watch := newWatchdog(x.route, req.URL, cancel)
	defer watch.stop()
	resp, err := client().Do(req)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer resp.Body.Close()
	x.answered, watch.body = true, resp.Body
	if resp.StatusCode/100 != 2 {
		data, _ := io.ReadAll(io.LimitReader(watch, maxErrorBytes)) // the status alone will do
		return Complain(resp.StatusCode, string(data)).withHeaders(resp.Header)
	}
	if err := read(watch, draft, decoder); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	watch.drain()
	return nil
}

func (x *exchange) request(ctx context.Context, body []byte) (*http.Request, error) {
	if refresh := x.route.RefreshKey; refresh != nil {
		key, err := refresh(ctx)
		if failure := (*provider.Error)(nil); errors.As(err, &failure) {
			return nil, err
		} else if err != nil {
			return nil, &provider.Error{Kind: provider.Auth, Message: x.clean(err.Error())}
		}
		x.key = key
	}
	x.key = strings.TrimSpace(x.key)
	if strings.ContainsFunc(x.key, func(r rune) bool { return r < ' ' || r >= unicode.MaxASCII }) {
		return nil, &provider.Error{Kind: provider.Auth, Message: "the API key holds a line break or another stray character", Hint: "copy it again"}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, x.Endpoint(), bytes.NewReader(body))
	if err != nil || req.URL.Host == "" || req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return nil, &provider.Error{Kind: provider.NotFound, Message: "the base URL is not an http or https URL", Hint: "write it like http://localhost:8080/v1"}
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "text/event-stream")
	req.Header.Set("User-Agent", "reins")
	// This sends nothing. It lets net/http redial at once when a kept connection
	// turns out to have been closed, as llama.cpp's are after some replies.
	req.Header["Idempotency-Key"] = nil
	x.Sign(req.Header, x.key)
	for name, value := range x.route.Headers {
		req.Header.Set(name, value)
	}
	return req, nil
}

// address is the endpoint without the parts of a URL that can hold a secret.
func (x *exchange) address() url.URL {
	u, err := url.Parse(x.Endpoint())
	if err != nil {
		return url.URL{}
	}
	return url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}
}

// read feeds the decoder until the reply is whole, which a clean end of the stream does not prove.
func read(watch *watchdog, draft *Draft, decoder Decoder) error {
	r := bufio.NewReader(watch)
	if isDocument(r) {
		return readDocument(r, draft, decoder)
	}
	// Some servers leave out the blank line after their last event.
	events := io.MultiReader(r, strings.NewReader("\n\n"))
	for event, err := range sse.Read(events, &sse.ReadConfig{MaxEventSize: maxEventBytes}) {
		switch {
		case errors.Is(err, bufio.ErrTooLong), errors.Is(err, errTooLarge):
			return errTooLarge
		case err != nil && draft.Finished:
			return nil // only the usage is lost
		case err != nil:
			return fmt.Errorf("%w: %w", errCut, err)
		case event.Type == "error":
			return Complain(0, event.Data)
		}
		if err := feed(strings.TrimSpace(event.Data), draft, decoder); err != nil || draft.Ended {
			return err
		}
		if draft.Finished {
			watch.expectEnd()
		}
	}
	if !draft.Finished {
		return errCut
	}
	return nil
}

// isDocument tells JSON or HTML from an event stream. Content-Type cannot be trusted to.
func isDocument(r *bufio.Reader) bool {
	for n := 1; ; n++ {
		head, err := r.Peek(n)
		if err != nil {
			return false
		}
		if c := head[n-1]; c > ' ' {
			return c == '{' || c == '[' || c == '<'
		}
	}
}

// readDocument takes the answer of a server that ignored the request to stream.
func readDocument(r io.Reader, draft *Draft, decoder Decoder) error {
	data, err := io.ReadAll(io.LimitReader(r, maxEventBytes+1))
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", errCut, err)
	case len(data) > maxEventBytes:
		return errTooLarge
	}
	document := string(bytes.TrimSpace(data))
	err = feed(document, draft, decoder)
	if errors.Is(err, errGarbled) || err == nil && !draft.Finished && !draft.Ended {
		return Complain(http.StatusOK, document)
	}
	return err
}

func feed(data string, draft *Draft, decoder Decoder) error {
	switch {
	case data == "":
		return nil
	case data == "[DONE]":
		draft.Ended = true
		return nil
	case !validJSON(data):
		return errGarbled
	case strings.Contains(data, `"error"`) && holdsError(data):
		return Complain(0, data)
	}
	if err := decoder.Event(gjson.Parse(data)); err != nil {
		return err
	}
	if draft.tooLarge() {
		return errTooLarge
	}
	return nil
}

func holdsError(data string) bool {
	e := cmp.Or(gjson.Get(data, "error").Raw, gjson.Get(data, "0.error").Raw)
	return len(e) > len(`""`) && (e[0] == '{' || e[0] == '"') || gjson.Get(data, "type").Str == "error"
}

// validJSON leaves large input to encoding/json, which is slower but limits nesting.
func validJSON(data string) bool {
	if len(data) > 8<<10 {
		return json.Valid([]byte(data))
	}
	return gjson.Valid(data)
}
