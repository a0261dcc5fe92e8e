package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/protocol"
)

const fetchTool = "web_fetch"

func checkHostRule(r protocol.Rule) error {
	switch {
	case r.Path != "" || r.Command != "" || !appliesTo(r, fetchTool) && !appliesTo(r, shellTool):
		return fmt.Errorf(`only %s and %s reach a host; remove "host", or the rule's other fields`, fetchTool, shellTool)
	case len(r.Host) > maxRuleBytes || strings.ContainsAny(strings.TrimPrefix(r.Host, "*."), "*/@? \t\n"):
		return fmt.Errorf(`host %.80q is not a name such as "go.dev", "*.go.dev" or "localhost:3000"`, r.Host)
	}
	return nil
}

// hostMatches reports whether a rule's host covers a call's. A rule without a port covers every port.
func hostMatches(pattern, host string) bool {
	names := []string{host}
	if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
		names = append(names, host[:i])
	}
	pattern = strings.ToLower(pattern)
	suffix, wild := strings.CutPrefix(pattern, "*")
	return slices.ContainsFunc(names, func(name string) bool { return name == pattern || wild && strings.HasSuffix(name, suffix) })
}

// approveFetch asks once for each host, since a URL can carry data out.
func (c *Context) approveFetch(k *call) Verdict {
	key := "fetch:" + k.Host
	allows := func(r protocol.Rule) bool { return r.Host != "" && appliesTo(r, k.name) && hostMatches(r.Host, k.Host) }
	if c.allowsTool(k.name) || c.granted(key) || slices.ContainsFunc(c.Rules.Allow, allows) {
		return Verdict{Decision: Allow}
	}
	v := Verdict{Decision: Ask, Reason: "this sends a request to " + k.Host, Keys: []string{key}}
	if !strings.Contains(k.Host, "*") { // or the saved rule would be a pattern
		v.Rules = []protocol.Rule{{Tool: k.name, Host: k.Host}}
	}
	return v
}
