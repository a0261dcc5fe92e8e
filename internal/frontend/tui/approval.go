package tui

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/reins/reins/internal/frontend/tui/composer"
	"github.com/reins/reins/internal/frontend/tui/diff"
	"github.com/reins/reins/internal/frontend/tui/style"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/protocol"
)

// settleTime is how long the keyboard must be still before a question that
// the user did not ask for takes it. Until then keys go to the composer.
const settleTime = 400 * time.Millisecond

// question is a panel that shows something and offers answers, each with a key.
type question struct {
	title string
	// body draws exactly what is being agreed to.
	body     func(width int) []string
	answers  []answer
	selected int
	// escape is what Esc does.
	escape func()
	// armed reports that the question has the keyboard.
	armed bool
	// giveReason is set while the user types a reason, and takes it.
	giveReason func(reason string)
	reason     composer.Editor
	// isField reports that the typed text is the answer itself.
	isField bool

	drawn      []string // body at drawnWidth
	drawnWidth int
}

type answer struct {
	key, label, note string
	choose           func()
}

// syncApproval shows the thread's open approval, and takes down one that has closed.
func (m *model) syncApproval() {
	open := m.thread.Approval
	if open == m.approval {
		return
	}
	if slices.Contains(m.questions, m.asking) { // closed by someone else
		m.giveBack(m.asking.reason.Value())
		m.dismiss(m.asking)
	}
	if m.approval = open; open != nil {
		m.asking = m.approvalQuestion(*open)
		m.ask(m.asking)
		m.ring("approval needed")
	}
}

func (m *model) approvalQuestion(a protocol.ApprovalRequired) *question {
	q := &question{title: "Allow " + text.Line(a.ToolName, 60) + "?", body: func(width int) []string { return approvalBody(a, width) }}
	decide := func(decision, reason string) {
		m.dismiss(q)
		m.submit(protocol.ApprovalDecision{ID: a.ID, Decision: decision, Reason: reason}, func(err error) {
			if err != nil && code(err) != protocol.CodeNotPending && m.asking == q {
				m.warn(err)
				m.approval = nil // so that it is asked again
			}
		})
	}
	q.escape = func() { decide(protocol.DecisionAbort, "") }
	q.answers = []answer{
		{"y", "Yes, once", "", func() { decide(protocol.DecisionApproved, "") }},
		{"s", "Yes, for this session", "", func() { decide(protocol.DecisionApprovedForSession, "") }},
	}
	if strings.HasPrefix(a.ApprovalGroupingKey, "sandboxed:host:") { // any yes to a host is remembered
		q.title, q.answers = "Allow this connection?", q.answers[:1]
		q.answers[0].label = "Yes, for this session"
	}
	if len(a.Rules) > 0 {
		q.answers = append(q.answers, answer{"a", "Yes, always in this project", describeRules(a.Rules), func() {
			m.request("permissions/add", params{"workspace": m.workspace, "list": "allow", "rules": a.Rules}, nil, nil)
			decide(protocol.DecisionApproved, "")
		}})
	}
	q.answers = append(q.answers,
		answer{"n", "No, and say why", "", func() { q.giveReason = func(reason string) { decide(protocol.DecisionDenied, reason) } }},
		answer{"esc", "No, and stop the turn", "", q.escape})
	return q
}

func describeRules(rules []protocol.Rule) string {
	var parts []string
	for _, r := range rules {
		if r.Command != "" {
			r.Tool = ""
		}
		parts = append(parts, describeRule(r))
	}
	return strings.Join(parts, ", ")
}

func describeRule(r protocol.Rule) string {
	if r.Command != "" {
		r.Command += " …"
	}
	return strings.Join(slices.DeleteFunc([]string{r.Tool, r.Command, r.Path, r.Host}, func(s string) bool { return s == "" }), " ")
}

// approvalBody shows the command, the diff or else the arguments, dropping nothing.
func approvalBody(a protocol.ApprovalRequired, width int) []string {
	reveal := func(s style.Style, first, content string) (rows []string) {
		indent := strings.Repeat(" ", style.Width(first))
		for line := range strings.SplitSeq(content, "\n") {
			rows, first = append(rows, style.Hang(first, indent, style.Reveal(s, line).Fold(width-len(indent)))...), indent
		}
		return rows
	}
	var rows []string
	if a.Reason != "" {
		rows = style.Faint.Block("", strings.TrimSuffix(a.Reason, "; it needs the user's approval"), width)
	}
	rows = append(rows, "")
	var input map[string]any
	_ = json.Unmarshal(a.Input, &input) // any other input is shown as it is
	command, _ := input["command"].(string)
	switch {
	case a.Diff != "":
		return slices.Concat(rows, reveal(style.Plain, "", a.Description), diff.Parse(a.Diff).Render(width))
	case a.ToolName == "bash" && command != "":
		rows = append(rows, reveal(style.Bold, style.Faint.Paint("$ "), command)...)
		for _, name := range slices.Sorted(maps.Keys(input)) {
			if name != "command" && input[name] != false {
				rows = append(rows, reveal(style.Faint, "  ", fmt.Sprint(name, ": ", input[name]))...)
			}
		}
		return rows
	default:
		return slices.Concat(rows, reveal(style.Plain, "", a.Description), reveal(style.Faint, "", string(a.Input)))
	}
}

// ask shows a question, which takes the keyboard once the user has stopped typing.
func (m *model) ask(q *question) {
	m.questions = append(m.questions, q)
	m.settle()
}

func (m *model) dismiss(q *question) {
	m.questions = slices.DeleteFunc(m.questions, func(other *question) bool { return other == q })
	m.settle()
}

// settle starts the wait for a still keyboard anew.
func (m *model) settle() {
	m.keystrokes++
	if len(m.questions) == 0 {
		return
	}
	q, count := m.questions[0], m.keystrokes
	m.after(settleTime, func() {
		if m.keystrokes == count && m.editor.Shown() == "" && len(m.panels) == 0 && m.pager == nil {
			q.armed = true
		}
	})
}

func (q *question) key(m *model, k tea.KeyPressMsg) {
	name := k.String()
	switch {
	case q.giveReason != nil && name == "enter":
		q.giveReason(q.reason.Value())
	case q.isField && (name == "esc" || name == "ctrl+c"):
		q.escape()
	case q.giveReason != nil && (name == "esc" || name == "ctrl+c"):
		q.giveReason = nil
	case q.giveReason != nil:
		edit(&q.reason, k)
	case k.IsRepeat:
	case name == "esc" || name == "ctrl+c":
		q.escape()
	case name == "enter":
		q.answers[q.selected].choose()
	case name == "ctrl+o":
		m.pager = &pager{draw: func(width int) ([]string, []int) { return q.body(width), nil }}
	case step(k) != 0:
		q.selected = moved(q.selected, step(k), len(q.answers))
	default:
		if i := slices.IndexFunc(q.answers, func(a answer) bool { return a.key == name }); i >= 0 {
			q.answers[i].choose()
		}
	}
}

func (q *question) paste(s string) {
	if q.giveReason != nil {
		q.reason.Paste(s)
	}
}

func (q *question) view(width, height int) frame {
	if q.drawnWidth != width {
		q.drawn, q.drawnWidth = q.body(width), width
	}
	f := frame{rows: []string{style.Bold.Paint(q.title)}}
	answers := q.drawAnswers(width)
	if room := max(height-len(answers.rows)-2, 1); len(q.drawn) > room {
		f.add(q.drawn[:room-1]...)
		f.add(style.Reverse.Paint(" " + style.Count(len(q.drawn)-room+1, "more line") + ": ctrl+o shows all "))
	} else {
		f.add(q.drawn...)
	}
	f.add("")
	if q.isField {
		if q.armed {
			f.addEditor(style.Cyan.Paint("❯ "), &q.reason, "", width, 3)
			f.footer = hints("enter", "answer", "esc", "decline")
		}
		return f
	}
	if q.giveReason != nil {
		f.addEditor("", &q.reason, "What should it do instead? (optional)", width, len(q.answers))
		f.footer = hints("enter", "deny", "esc", "back")
		return f
	}
	answers.footer = hints("↑↓", "move", "enter", "choose")
	return answers.under(f.rows, height)
}

func (q *question) drawAnswers(width int) frame {
	var f frame
	for i, a := range q.answers {
		marker, s := "  ", style.Plain
		if !q.armed {
			s = style.Faint
		} else if i == q.selected {
			s = style.Bold | style.Cyan
			marker, f.cursor = s.Paint("❯ "), tea.NewCursor(1, len(f.rows))
		}
		// The note wraps, since it says what the answer would save.
		line := style.Line{}.Add(s, a.label+"  ").Add(style.Faint, text.Line(a.note, len(a.note)))
		f.add(style.Hang(marker+style.Pad(style.Faint.Paint(a.key), 4), "      ", line.Wrap(width-6))...)
	}
	return f
}
