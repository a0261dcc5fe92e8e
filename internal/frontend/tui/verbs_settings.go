package tui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reins/reins/protocol"
)

// choose opens a menu, unless the user has already named one of its options.
func (m *model) choose(title, named string, options []option) {
	if i := slices.IndexFunc(options, func(o option) bool { return strings.EqualFold(o.title, named) }); i >= 0 {
		options[i].choose()
		return
	}
	u := &menu{title: title, verb: "choose", all: options}
	if u.filter.Set(named); named == "" {
		u.selected = max(slices.IndexFunc(options, func(o option) bool { return o.hint != "" }), 0)
	}
	m.openMenu(u)
}

func current(is bool) string {
	if is {
		return "· current"
	}
	return ""
}

func (m *model) chooseMode(named string) {
	mode := func(name, note string) option {
		return option{title: name, note: note, hint: current(name == m.mode), choose: func() { m.setMode(name, m.posture) }}
	}
	posture := func(name, note string) option {
		return option{title: name, note: note, hint: current(name == m.posture), choose: func() { m.setMode(m.mode, name) }}
	}
	m.choose("Mode and approvals", named, []option{
		mode(protocol.ModeAgent, "Mode: read, edit and run"),
		mode(protocol.ModePlan, "Mode: only read"),
		mode(protocol.ModeOperate, "Mode: split up, delegate and verify"),
		mode(protocol.ModeYolo, "Mode: agent, with every call allowed"),
		posture(protocol.PostureAuto, "Approvals: ask for what is risky"),
		posture(protocol.PostureSuggest, "Approvals: ask for every change"),
		posture(protocol.PostureNever, "Approvals: refuse, and never ask"),
		posture(protocol.PostureBypass, "Approvals: allow, and never ask"),
	})
}

func (m *model) chooseEffort(named string) {
	var options []option
	for _, level := range []string{"", "none", "minimal", "low", "medium", "high", "xhigh", "max"} {
		options = append(options, option{title: cmp.Or(level, "default"), hint: current(level == m.hub.Keys[protocol.KeyEffort]), choose: func() {
			m.setKey(protocol.KeyEffort, level, m.warn)
			m.refreshHub()
		}})
	}
	m.choose("Reasoning effort", named, options)
}

func (m *model) permissions(string) {
	var saved struct{ Allow, Ask, Deny []protocol.Rule }
	m.request("permissions/list", params{"workspace": m.workspace}, &saved, func() {
		u := &menu{title: "Rules in force in this project", verb: "revoke", empty: `None. Answer an approval with "always" to save one.`}
		add := func(list string, rules []protocol.Rule) {
			for _, rule := range rules {
				u.all = append(u.all, option{title: describeRule(rule), note: list, choose: func() {
					m.request("permissions/remove", params{"workspace": m.workspace, "list": list, "rules": []protocol.Rule{rule}}, nil, func() {
						m.thread.Note("Revoked: " + list + " " + describeRule(rule))
					})
				}})
			}
		}
		add("allow", saved.Allow)
		add("ask", saved.Ask)
		add("deny", saved.Deny)
		m.openMenu(u)
	})
}
