package wire

import (
	"cmp"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/internal/provider"
)

// Complaint is an error as a server sent it, in a response or within a stream.
// It may echo the key, so it never leaves the dialects.
type Complaint struct {
	// status is the HTTP status, or the one that an error within a stream claims, or 0.
	status  int
	message string
	// evidence is the message and every code that came with it, in lower case.
	evidence string
	delay    time.Duration
	location string
}

// Complain reads an error body of any shape: JSON however nested, HTML, text or nothing.
func Complain(status int, body string) *Complaint {
	c := &Complaint{status: status}
	c.message = c.dig(body[:min(len(body), maxErrorBytes)], 0)
	c.evidence = strings.ToLower(c.message + " " + c.evidence)
	if m := tryAgainIn().FindStringSubmatch(c.evidence); m != nil && c.delay == 0 {
		c.delay, _ = time.ParseDuration(strings.ReplaceAll(m[1], " ", ""))
	}
	return c
}

var (
	tryAgainIn = pattern(`(?:try again|retry) (?:in|after) ((?:[\d.]+ ?(?:ms|h|m|s))+)`)
	htmlTitle  = pattern(`(?is)<title[^>]*>(.*?)</title>`)
	htmlTag    = pattern(`(?s)<[^>]*>`)
)

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// dig returns the innermost message in body, noting the codes and delays on the way.
func (c *Complaint) dig(body string, depth int) string {
	const maxDepth = 8
	body = strings.TrimSpace(body)
	if strings.HasPrefix(body, "<") {
		if m := htmlTitle().FindStringSubmatch(body); m != nil {
			body = m[1]
		}
		return strings.TrimSpace(html.UnescapeString(htmlTag().ReplaceAllString(body, " ")))
	}
	if depth == maxDepth || !validJSON(body) {
		return body
	}
	v := gjson.Parse(body)
	switch {
	case v.IsArray():
		return c.dig(v.Get("0").Raw, depth+1)
	case v.Type == gjson.String:
		return c.dig(v.Str, depth+1)
	case !v.IsObject():
		return v.String()
	}
	c.note(v)
	for _, path := range []string{"metadata.raw", "error", "message", "detail", "msg"} {
		if inner := c.dig(v.Get(path).Raw, depth+1); inner != "" {
			if field := v.Get("loc|@reverse|0").Str; field != "" { // a validation error names its field apart
				return field + ": " + inner
			}
			// OAuth and Fastify put a label in "error", beside the message.
			if more := v.Get("message").Str; path == "error" && v.Get(path).Type == gjson.String && more != "" {
				return inner + ": " + more
			}
			return inner
		}
	}
	return body
}

func (c *Complaint) note(v gjson.Result) {
	for _, key := range []string{"code", "type", "status", "param"} {
		field := v.Get(key)
		c.evidence += " " + field.String()
		if n := int(field.Int()); c.status == 0 && n >= 400 && n < 600 {
			c.status = n
		}
	}
	for _, detail := range v.Get("details").Array() {
		if d, err := time.ParseDuration(detail.Get("retryDelay").Str); err == nil {
			c.delay = d
		}
		c.evidence += " " + detail.Get("reason").Str + " " + detail.Get("violations.#.quotaId").Raw
	}
	c.delay = cmp.Or(c.delay, seconds(v.Get("resets_in_seconds").String()))
}

func (c *Complaint) withHeaders(h http.Header) *Complaint {
	after := seconds(h.Get("Retry-After"))
	if when, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		after = max(time.Until(when), 0)
	}
	c.delay = cmp.Or(seconds(h.Get("Retry-After-Ms"))/1000, after, c.delay)
	c.location, _, _ = strings.Cut(h.Get("Location"), "?")
	return c
}

// seconds reads a count of seconds. Anything else is 0.
func seconds(s string) time.Duration {
	const year = 365 * 24 * 60 * 60
	if n, err := strconv.ParseFloat(s, 64); err == nil && n > 0 {
		return time.Duration(min(n, year) * float64(time.Second))
	}
	return 0
}

// Error implements error. It leaves out the server's words, which may hold the key.
func (c *Complaint) Error() string { return "the server sent an error" }

// Says reports whether the message or its codes hold any of the lower-case phrases.
func (c *Complaint) Says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(c.evidence, p) })
}

// Number returns the first whole number after the lower-case phrase.
func (c *Complaint) Number(after string) (int, bool) {
	_, rest, _ := strings.Cut(c.evidence, after)
	n, err := strconv.Atoi(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))])
	return n, err == nil
}

// kind judges by words before status, since providers disagree on the status
// of everything and an error within a stream has none.
func (c *Complaint) kind() provider.Kind {
	limited := c.status == http.StatusTooManyRequests
	switch {
	case c.status == http.StatusPaymentRequired,
		c.Says("insufficient_quota", "usage_limit_reached", "usage_not_included", "billing_hard_limit", "credit balance is too low"),
		limited && c.Says("requestsperday", "insufficient balance"):
		return provider.Quota
	case c.status == http.StatusRequestEntityTooLarge, c.Says("request too large", "request_too_large"):
		return provider.Overflow
	case limited, c.Says("rate_limit"):
		return provider.RateLimited
	case c.overflows():
		return provider.Overflow
	case c.badCall():
		return provider.BadReply
	case c.status == http.StatusUnauthorized, c.status == http.StatusForbidden,
		c.Says("authentication_error", "invalid_api_key", "api_key_invalid", "api key not valid", "incorrect api key"):
		return provider.Auth
	case c.status == http.StatusNotFound && !c.Says("item with id"), c.status == http.StatusMethodNotAllowed,
		c.status/100 == 3, c.status == http.StatusOK, c.unknownModel():
		return provider.NotFound
	case c.status == http.StatusRequestTimeout, c.status == http.StatusConflict:
		return provider.Unreachable
	// llama.cpp reports what its chat template refuses as a server error.
	case c.status/100 == 4, c.Says("invalid_request", "invalid_prompt", "content_filter", "jinja", "must alternate"):
		return provider.Refused
	default:
		return provider.Unreachable
	}
}

func (c *Complaint) overflows() bool {
	return c.Says("context_length_exceeded", "exceed_context_size", "prompt is too long", "input is too long",
		"exceeds the context window", "exceed context limit", "maximum context length", "input token count",
		"maximum prompt length", "reduce the length", "too large for model", "available context size",
		"greater than the context length", "exceeded model token limit", "context size has been exceeded")
}

// badCall reports that the server could not parse what its own model wrote.
func (c *Complaint) badCall() bool {
	return c.Says("tool_use_failed", "xml syntax error", "error parsing tool call", "malformed_function_call",
		"failed to parse tool call", "does not match the expected")
}

func (c *Complaint) unknownModel() bool {
	return c.Says("model_not_found", "invalid_model", "invalid model", "unknown model", "not a valid model", "model not exist", "model not found") ||
		c.status == http.StatusNotFound && c.Says("model")
}
