// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/reins/reins/internal/provider"
	"github.com/reins/reins/internal/provider/internal/wire"
)

const apiVersion = "2023-06-01"

// The quirks of this dialect.
const (
	adaptiveThinking = "adaptive_thinking"
	budgetThinking   = "budget_thinking"
	// outputLimit is followed by the most tokens that the model may be asked for.
	outputLimit = "output_limit:"
)

// New returns the model at route. Its BaseURL may leave out the final /v1, as Anthropic's own clients do.
func New(route provider.Route) provider.Model {
	route.Dialect = provider.DialectAnthropic
	return wire.New(route, &dialect{route: route})
}

type dialect struct {
	route   provider.Route
	schemas wire.Schemas
}

func (d *dialect) Endpoint() string {
	if base, _, _ := strings.Cut(d.route.BaseURL, "?"); strings.HasSuffix(strings.TrimRight(base, "/"), "/v1") {
		return wire.Join(d.route.BaseURL, "/messages")
	}
	return wire.Join(d.route.BaseURL, "/v1/messages")
}

func (*dialect) Sign(h http.Header, key string) {
	h.Set("Anthropic-Version", apiVersion)
	if key != "" {
		h.Set("X-Api-Key", key)
	}
}

func (d *dialect) Cure(req provider.Request, c *wire.Complaint) string {
	// A refusal of the form of thinking speaks of the setting, and one of its replay of a block.
	switch {
	case c.Says("temperature"):
		return wire.NoTemperature
	case c.Says("cache_control"):
		return wire.NoCacheControl
	case c.Says("signature", "thinking") && c.Says("signature", "block", "messages."):
		if quirk := wire.DropReasoning(req); quirk != "" && !slices.Contains(req.Quirks, quirk) {
			return quirk
		}
		return wire.NoEffort
	case c.Says("thinking", "adaptive", "output_config", "effort"):
		return d.cureThinking(req, c)
	case c.Says("max_tokens"):
		if limit, ok := c.Number("> "); ok && limit > 0 {
			return outputLimit + strconv.Itoa(limit)
		}
	}
	return ""
}

// cureThinking tries the other form of thinking once, and then does without.
func (d *dialect) cureThinking(req provider.Request, c *wire.Complaint) string {
	tried := slices.Contains(req.Quirks, adaptiveThinking) || slices.Contains(req.Quirks, budgetThinking)
	switch {
	case tried, c.Says("effort level"):
		return wire.NoEffort
	case d.adaptive(req.Quirks):
		return budgetThinking
	default:
		return adaptiveThinking
	}
}
