package protocol

// The notifications that a session receives.
const (
	// NotifyEvent carries one EventEnvelope of an attached thread.
	NotifyEvent = "thread/event"
	// NotifyHubChanged says that hub/snapshot would now give another answer.
	NotifyHubChanged = "hub/changed"
)

// The session keys that the engine reads when a turn starts.
const (
	KeyConnection = "connection"
	KeyModel      = "model"
	KeyEffort     = "effort"
)

// Thread describes a conversation.
type Thread struct {
	ID string `json:"thread_id"`
	// Title is the first message, unless the thread was renamed.
	Title      string `json:"title"`
	Workspace  string `json:"workspace"`
	ForkedFrom string `json:"forked_from,omitempty"`
	// CreatedAt and UpdatedAt are in Unix milliseconds.
	CreatedAt    int64  `json:"created_at"`
	UpdatedAt    int64  `json:"updated_at"`
	LastSeq      uint64 `json:"last_seq"`
	Mode         string `json:"mode"`
	ApprovalMode string `json:"approval_mode"`
	Connection   string `json:"connection,omitempty"`
	Model        string `json:"model,omitempty"`
	// Busy reports that a turn is open.
	Busy bool `json:"busy"`
}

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

// ThreadUsage is what a thread has used, in all and turn by turn.
type ThreadUsage struct {
	Total Usage             `json:"total"`
	Turns List[UsageOfTurn] `json:"turns"`
}

// UsageOfTurn is one turn's share of a ThreadUsage.
type UsageOfTurn struct {
	TurnID string `json:"turn_id"`
	Usage
}
