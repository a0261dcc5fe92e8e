package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"
)

// maxEventBytes bounds one event, or a reply that was not streamed.
const maxEventBytes = 32 << 20

var (
	errCut      = errors.New("the reply was cut off")
	errGarbled  = errors.New("the reply held an event that is not JSON")
	errTooLarge = errors.New("the reply is too large")
)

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
