package engine

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reins/reins/internal/provider"
	"github.com/reins/reins/internal/store"
)

// exportLog returns a thread's events as JSON Lines.
func (e *Engine) exportLog(row store.Thread) (string, error) {
	events, err := e.store.Events(row.ID, 0, int(row.LastSeq))
	var b strings.Builder
	for _, event := range events {
		b.Write(event.Data)
		b.WriteByte('\n')
	}
	return b.String(), err
}

// exportMarkdown returns a thread's conversation for people to read.
func (e *Engine) exportMarkdown(row store.Thread) (string, error) {
	entries, err := decodeEntries(e.store.Path(row.ID, row.Leaf))
	blocks := []string{"# " + cmp.Or(row.Title, row.ID)}
	var speaker string
	calls := map[string]provider.Call{}
	for _, entry := range entries {
		if entry.Compaction != nil {
			blocks = append(blocks, "*(the context was compacted here)*")
			continue
		}
		if entry.Role != provider.ToolResult && entry.Role != speaker {
			speaker = entry.Role
			blocks = append(blocks, "## "+strings.ToUpper(speaker[:1])+speaker[1:])
		}
		for _, call := range entry.Calls {
			calls[call.ID] = call
		}
		if call := calls[entry.CallID]; entry.Role == provider.ToolResult {
			blocks = append(blocks, fenced(call.Name+" "+string(call.Arguments)+"\n\n"+entry.Text))
		} else if text := strings.TrimSpace(entry.Text); text != "" {
			blocks = append(blocks, text)
		}
		for _, image := range entry.Images {
			blocks = append(blocks, fmt.Sprintf("*(an image, %s)*", image.MediaType))
		}
	}
	return strings.Join(blocks, "\n\n") + "\n", err
}

// fenced returns text as a code block that nothing in it can close.
func fenced(text string) string {
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}
