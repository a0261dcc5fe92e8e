package provider

const (
	bytesPerToken = 4
	// imageTokens is about what a full-size picture costs, whatever its bytes.
	imageTokens = 1600
)

// Tokens guesses the size of the request as a model counts it.
func (r Request) Tokens() int {
	n := r.textTokens()
	for i := range r.Messages {
		n += len(r.Messages[i].Images) * imageTokens
	}
	return n
}

func (r Request) textTokens() int {
	n := len(r.System)
	for _, t := range r.Tools {
		n += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	for i := range r.Messages {
		n += r.Messages[i].size()
	}
	return tokens(n)
}

// Tokens guesses what it took a model to write the message.
func (m Message) Tokens() int { return tokens(m.size() + len(m.Reasoning)) }

func (m Message) size() int {
	n := len(m.Text)
	for _, c := range m.Calls {
		n += len(c.Name) + len(c.Arguments)
	}
	return n
}

func tokens(bytes int) int { return (bytes + bytesPerToken - 1) / bytesPerToken }
