package config

import (
	"slices"

	"github.com/reins/reins/protocol"
)

// readPermissions adds to the lists. Whatever it cannot read is an error,
// since a rule that was skipped would leave the user less guarded than they think.
func readPermissions(n node, into *Permissions) {
	add := func(list *protocol.List[protocol.Rule]) func(node) {
		return func(n node) {
			for _, entry := range n.elements() {
				if rule := readRule(entry); !slices.Contains(*list, rule) {
					*list = append(*list, rule)
				}
			}
		}
	}
	n.strictObject(fields{"allow": trusted(add(&into.Allow)), "ask": add(&into.Ask), "deny": add(&into.Deny)})
}

func readRule(n node) protocol.Rule {
	var rule protocol.Rule
	switch n.kind() {
	case '"':
		rule.Tool = n.string()
	case '{':
		field := func(into *string) func(node) {
			return func(n node) {
				if *into != "" {
					n.failAt(n.offset, "%s is set twice; write two rules", n.key)
				}
				if *into = n.string(); *into == "" {
					n.fail("%s is empty; fill it in or leave it out", n.key)
				}
			}
		}
		n.strictObject(fields{"tool": field(&rule.Tool), "path": field(&rule.Path), "command": field(&rule.Command)})
	default:
		n.fail(`%s must be a tool's name, or an object such as {"tool": "bash", "command": "git push"}`, n.key)
	}
	if rule == (protocol.Rule{}) {
		n.fail("%s needs a tool, a path or a command", n.key)
	}
	return rule
}
