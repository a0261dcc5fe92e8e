package command

import (
	"cmp"
	"slices"
	"strings"
)

// level is one choice on a picker's stack, filtered by what was typed there.
type level struct {
	node     *Node
	query    string
	rows     []Row
	selected int
}

func newLevel(n *Node, query string) *level {
	l := &level{node: n, query: query}
	l.filter()
	return l
}

// remainder is what fills the blanks of an action.
func (l *level) remainder() string { return strings.TrimSpace(l.query) }

func (l *level) filter() {
	m := newMatcher(l.query)
	type hit struct {
		node      *Node
		score     int
		positions []int
	}
	hits := make([]hit, 0, len(l.node.rows))
	for _, n := range l.node.rows {
		if score, positions := m.match(n); score > 0 {
			hits = append(hits, hit{n, score, positions})
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	l.rows, l.selected = make([]Row, len(hits), len(hits)+1), 0
	for i, h := range hits {
		l.rows[i] = Row{Label: h.node.Label, Matches: h.positions, Opens: len(h.node.rows) > 0, node: h.node}
	}
	if row, ok := l.ownRow(); ok {
		l.rows = append(l.rows, row)
	}
}

// ownRow lists the choice's own action, once there is text for any blank in it.
func (l *level) ownRow() (Row, bool) {
	steps := l.node.sequence()
	if len(steps) == 0 {
		return Row{}, false
	}
	row := Row{Label: Label{Title: steps[0].Title, Description: steps[0].Description}, Own: true, node: &Node{steps: steps}}
	if !needsText(steps) {
		return row, true
	}
	if !l.node.secret {
		row.Annotation = oneLine(l.remainder())
	}
	return row, l.remainder() != ""
}

// needsText reports a blank that no input before it will fill.
func needsText(steps []*Node) bool {
	for _, step := range steps {
		if step.form != nil && takesText(*step.form) {
			return false
		}
		if step.action != nil && step.action.hasBlank() {
			return true
		}
	}
	return false
}

// current returns the selected row's node, or an inert one.
func (l *level) current() *Node {
	if len(l.rows) == 0 {
		return &Node{}
	}
	return l.rows[l.selected].node
}

// follow selects the row that old had selected, wherever it has moved.
func (l *level) follow(old *level) {
	nodes := make([]*Node, len(l.rows))
	for i, row := range l.rows {
		nodes[i] = row.node
	}
	if l.selected = successor(old.current(), nodes); l.selected < 0 {
		l.selected = max(0, min(old.selected, len(l.rows)-1))
	}
}

// successor finds what old has become in a new tree, or returns -1. Rows have
// no ids, and two may share a title or change their description, so it weighs
// what a row is called with what it does.
func successor(old *Node, nodes []*Node) int {
	best, most := -1, 0
	for i, n := range nodes {
		if n.Title != old.Title {
			continue
		}
		score := 1
		if n.Description == old.Description {
			score++
		}
		if slices.EqualFunc(n.sequence(), old.sequence(), sameStep) && slices.EqualFunc(n.alternates, old.alternates, sameStep) {
			score += 2
		}
		if score > most {
			best, most = i, score
		}
	}
	return best
}

func sameStep(a, b *Node) bool {
	if a.action == nil || b.action == nil {
		return a.Title == b.Title
	}
	return a.action.method == b.action.method && slices.Equal(a.action.fill("").Args, b.action.fill("").Args)
}
