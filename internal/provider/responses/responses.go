// Package responses speaks OpenAI's Responses API. Nothing is stored on the
// server: each request carries the whole history, with its reasoning encrypted.
package responses

import (
	"github.com/reins/reins/internal/provider"
	"github.com/reins/reins/internal/provider/internal/wire"
)

// The quirks of this dialect.
const (
	noSummary            = "no_reasoning_summary"
	noEncryptedReasoning = "no_encrypted_reasoning"
	noCacheKey           = "no_cache_key"
)

// New returns the model at route.
func New(route provider.Route) provider.Model {
	route.Dialect = provider.DialectResponses
	d := &dialect{route: route}
	if wire.HostIs(route, "chatgpt.com") {
		d.habits = provider.Quirks{wire.NoOutputLimit, wire.NoTemperature}
	}
	return wire.New(route, d)
}

type dialect struct {
	wire.Bearer
	route provider.Route
	// habits are the quirks that a known provider need not teach by refusing.
	habits  provider.Quirks
	schemas wire.Schemas
}

func (d *dialect) Endpoint() string { return wire.Join(d.route.BaseURL, "/responses") }

func (d *dialect) Cure(req provider.Request, c *wire.Complaint) string {
	switch {
	case c.Says("max_output_tokens"):
		return wire.NoOutputLimit
	case c.Says("prompt_cache_key"):
		return noCacheKey
	case c.Says("reasoning.summary", "reasoning summaries"):
		return noSummary
	case c.Says("encrypted") && c.Says("not supported", "unsupported", "include"):
		return noEncryptedReasoning
	case c.Says("encrypted", "item with id", "of type 'reasoning'", "reasoning item"):
		return wire.DropReasoning(req)
	case c.Says("reasoning"):
		return wire.NoEffort
	}
	return ""
}
