package protocol

import (
	"fmt"
	"strings"
)

// Usage sums model calls. InputTokens includes the cached ones.
type Usage struct {
	Calls          int `json:"calls"`
	InputTokens    int `json:"input_tokens"`
	OutputTokens   int `json:"output_tokens"`
	CacheHitTokens int `json:"prompt_cache_hit_tokens"`
	// CostUSD covers the calls whose price is known.
	CostUSD float64 `json:"cost_usd"`
	// Estimated reports that some counts are guesses, for want of the provider's.
	Estimated bool `json:"estimated,omitempty"`
}

// Add adds more to u.
func (u *Usage) Add(more Usage) {
	u.Calls += more.Calls
	u.InputTokens += more.InputTokens
	u.OutputTokens += more.OutputTokens
	u.CacheHitTokens += more.CacheHitTokens
	u.CostUSD += more.CostUSD
	u.Estimated = u.Estimated || more.Estimated
}

// String gives the tokens, and the cost if it is known, on one line.
func (u Usage) String() string {
	var b strings.Builder
	if u.Estimated {
		b.WriteString("about ")
	}
	fmt.Fprintf(&b, "%d tokens in (%d cached), %d out", u.InputTokens, u.CacheHitTokens, u.OutputTokens)
	if u.CostUSD > 0 {
		fmt.Fprintf(&b, " · $%.4f", u.CostUSD)
	}
	return b.String()
}

// ThreadUsage is what a thread and its sub-agents have used, in all and turn by turn.
type ThreadUsage struct {
	Total   Usage             `json:"total"`
	Turns   List[UsageOfTurn] `json:"turns"`
	Context ContextUsage      `json:"context"`
}

// UsageOfTurn is one turn's share of a ThreadUsage. TurnID is empty for a compaction on request.
type UsageOfTurn struct {
	TurnID string `json:"turn_id"`
	// Title is the start of the turn's message.
	Title string `json:"title,omitempty"`
	Usage
	// Subagents is the part of Usage that sub-agents used.
	Subagents   *Usage      `json:"subagents,omitempty"`
	CacheMisses []CacheMiss `json:"cache_misses,omitempty"`
}

// CacheMiss is a model call that could not read its history from the provider's cache.
type CacheMiss struct {
	// Cause is "first_call", "expired", "provider", or a PrefixCacheChange's PinReason.
	Cause  string `json:"cause"`
	Detail string `json:"detail"`
	// Tokens counts the input that was not cached.
	Tokens int `json:"tokens"`
}

// ContextUsage is what fills the context window now, in estimated tokens.
type ContextUsage struct {
	Tokens int `json:"tokens"`
	// Window is absent when not known.
	Window int `json:"window,omitempty"`
	// Parts add up to Tokens, the largest first.
	Parts List[ContextPart] `json:"parts"`
}

// ContextPart is one kind of content in the context, such as one tool's calls and results.
type ContextPart struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
}
