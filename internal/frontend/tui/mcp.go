package tui

import (
	"slices"
	"strings"

	"github.com/reins/reins/internal/command"
	"github.com/reins/reins/internal/frontend/browser"
	"github.com/reins/reins/internal/frontend/tui/style"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/protocol"
)

// shownForm is a running call's form, as the question that shows it.
type shownForm struct {
	request  *protocol.FormRequested
	question *question
	// answeredCall is the call whose form the user last answered.
	answeredCall string
}

// startServers has MCP servers start behind the prompt, so that the first turn need not wait.
func (m *model) startServers() {
	if slices.ContainsFunc(m.hub.Connections, func(c protocol.Connection) bool { return strings.HasPrefix(c.Driver, "mcp-") }) {
		m.request("mcp-server/start", params{"thread_id": m.threadID}, nil, nil)
	}
}

// withoutPaste keeps what follows /mcp, which often holds a key, out of the history.
func withoutPaste(typed string) string {
	if verb, _, _ := command.Split(typed); strings.EqualFold(verb, "mcp") {
		return "/" + verb
	}
	return typed
}

// fetchPrompt sends an MCP server's prompt. The words are the server's, so a mention in them attaches no file.
func (m *model) fetchPrompt(cmd *command.Command, typed, remainder string, deliver func(*outgoing)) {
	c, id := m.client, m.threadID
	m.background(func() then {
		op, err := cmd.Fetch(m.ctx, c, "", remainder)
		return func() {
			if err == nil && id == m.threadID {
				op.AllowedTools = m.opts.AllowedTools
				deliver(&outgoing{typed: typed, op: op})
				return
			}
			if m.giveBack(typed); err != nil {
				m.warn(err)
			}
		}
	})
}

// syncForm shows the thread's open form, and takes down one that has closed.
func (m *model) syncForm() {
	open, shown := m.thread.Form, &m.form
	if open == shown.request {
		return
	}
	m.dismiss(shown.question)
	if shown.request = open; open == nil {
		return
	}
	shown.question = m.formQuestion(*open)
	m.ask(shown.question)
	// The user expects the next field of a form, so it need not wait for a still keyboard.
	if open.ToolCallID == shown.answeredCall && open.Form.Kind == protocol.FormInput && m.editor.Shown() == "" {
		shown.question.armed = true
	} else {
		m.ring("input needed")
	}
}

func (m *model) formQuestion(request protocol.FormRequested) *question {
	form := request.Form
	q := &question{title: "Input needed", body: func(width int) []string {
		rows := style.Plain.Block("", form.Name, width)
		return append(rows, style.Faint.Block("", form.Description+form.URL, width)...)
	}}
	reply := func(kind, input string) {
		m.dismiss(q)
		m.form.answeredCall = request.ToolCallID
		m.submit(protocol.FormAnswer{ID: request.ID, Answer: kind, Input: input}, func(err error) {
			if err != nil && code(err) != protocol.CodeNotPending {
				m.warn(err)
				m.form.request = nil // so that it is asked again
			}
		})
	}
	q.escape = func() { reply(protocol.AnswerCancel, "") }
	switch form.Kind {
	case protocol.FormInput:
		q.giveReason, q.isField = func(typed string) { reply(protocol.AnswerText, typed) }, true
		q.reason.Masked = form.Secret
	case protocol.FormOpenURL:
		q.answers = []answer{
			{"o", "Open the page", "", func() {
				if browser.Open(form.URL, m.opts.Environ) != nil {
					m.thread.Note("Open this page in a browser: " + text.Line(form.URL, len(form.URL)))
				}
			}},
			{"y", "I have finished there", "", func() { reply(protocol.AnswerOpened, "") }},
		}
	default:
		q.answers = []answer{{"y", "Yes", "", func() { reply(protocol.AnswerAccept, "") }}}
	}
	q.answers = append(q.answers, answer{"n", "Decline", "", q.escape})
	return q
}
