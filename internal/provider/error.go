package provider

import "time"

// Kind is what went wrong with a model call.
type Kind string

// The kinds of an Error.
const (
	// Unreachable is a network fault, a cut or silent stream, or a server error.
	Unreachable Kind = "unreachable"
	// Auth is a key or sign-in that is missing, wrong or not allowed to do this.
	Auth Kind = "auth"
	// Quota is an account whose credit or allowance is spent.
	Quota Kind = "quota"
	// RateLimited is a request that may pass after a wait.
	RateLimited Kind = "rate_limited"
	// Overflow is a request that only a shorter history can make pass.
	Overflow Kind = "overflow"
	// NotFound is an unknown model or a wrong URL.
	NotFound Kind = "not_found"
	// Refused is any other request that the provider will not take.
	Refused Kind = "refused"
	// BadReply is an answer that cannot be used, such as a tool call that the server could not parse.
	BadReply Kind = "bad_reply"
)

// Error is a failed model call. Its text is one clean line and never holds the key.
type Error struct {
	Kind Kind
	// Status is the HTTP status, or 0 if there was none.
	Status int
	// Message gives the cause and Hint the next move.
	Message, Hint string
	// Retry reports that the same request may pass later, though not before RetryAfter.
	Retry      bool
	RetryAfter time.Duration
	// Cure holds new quirks with which the request may pass at once.
	Cure Quirks
}

// Error implements error.
func (e *Error) Error() string {
	if e.Hint == "" {
		return e.Message
	}
	return e.Message + "; " + e.Hint
}
