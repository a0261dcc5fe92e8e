package tape

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/internal/provider"
	"github.com/reins/reins/internal/text"
)

// given returns what a request adds to the model's last reply, less what varies from day to day.
func given(req provider.Request) (inputs []input) {
	tools := map[string]string{}
	for _, m := range req.Messages {
		if m.Role == provider.Assistant {
			inputs = nil
			for _, c := range m.Calls {
				tools[c.ID] = c.Name
			}
			continue
		}
		in := input{From: cmp.Or(tools[m.CallID], fromUser), Text: Text(m.Text)}
		if m.Role == provider.User {
			in.Text = Text(steady(m.Text))
		}
		for _, image := range m.Images {
			in.Images = append(in.Images, image.Hash)
		}
		inputs = append(inputs, in)
	}
	return inputs
}

// steady removes from a user's message what varies from run to run: its
// <turn_meta>, and all but the first line of a transcript that is to be
// summarized, which is cut by its length and could show half of a secret.
func steady(message string) string {
	if transcript, ok := strings.CutPrefix(message, "<transcript>\n"); ok {
		if end := strings.LastIndex(transcript, "</transcript>"); end >= 0 {
			first, _, _ := strings.Cut(transcript[:end], "\n")
			message = "<transcript>\n" + first + "\n…\n" + transcript[end:]
		}
	}
	if i := strings.LastIndex(message, "<turn_meta>"); i >= 0 && strings.HasSuffix(message, "</turn_meta>") {
		message = message[:i]
	}
	return strings.TrimSpace(message)
}

// agents names each conversation of a run after its first message. The first to be seen is the main one.
type agents struct{ main string }

func (a *agents) of(req provider.Request, m mask) string {
	var opening string
	if i := slices.IndexFunc(req.Messages, func(m provider.Message) bool { return m.Role == provider.User }); i >= 0 {
		opening = m.hide(steady(req.Messages[i].Text))
	}
	name := fmt.Sprintf("%s #%.4x", text.Line(opening, 40), sha256.Sum256([]byte(opening)))
	if a.main = cmp.Or(a.main, name); name == a.main {
		return ""
	}
	return name
}

// withoutClock drops the seconds from a goal's report on itself.
func withoutClock(result string) string {
	const key = `"time_used_seconds":`
	if before, after, found := strings.Cut(result, key); found {
		return before + key + "0" + strings.TrimLeft(after, "0123456789")
	}
	return result
}
