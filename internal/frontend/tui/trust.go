package tui

import "github.com/reins/reins/internal/frontend/tui/style"

// keyTrustDeclined is the project key that holds the hash of files that the user chose not to trust.
const keyTrustDeclined = "trust-declined"

type trustStatus struct {
	Trusted bool
	Hash    string
	Files   []struct{ Path, State string }
}

// reviewTrust asks whether to trust the workspace's config. Unless told to ask
// again, it does not ask about files that the user has already turned down.
func (m *model) reviewTrust(again bool, done func()) {
	var status trustStatus
	m.load("trust/status", params{"workspace": m.workspace}, &status, func(ok bool) {
		switch {
		case !ok:
		case status.Trusted && again:
			m.thread.Note("Nothing in this workspace is waiting to be trusted.")
		case status.Trusted:
		case again || m.hub.Keys[keyTrustDeclined] != status.Hash:
			m.ask(m.trustQuestion(status, done))
			return
		}
		done()
	})
}

func (m *model) trustQuestion(status trustStatus, done func()) *question {
	q := &question{title: "Trust this workspace's config?"}
	q.body = func(width int) []string {
		rows := append(style.Faint.Block("", "These files can run code, widen permissions or change the provider. Trust them only if you know where they came from.", width), "")
		for _, file := range status.Files {
			rows = append(rows, style.Hang("", "  ", style.Reveal(style.Plain, file.Path).Add(style.Faint, "  "+style.Clean(file.State)).Fold(width-2))...)
		}
		return rows
	}
	decide := func(method string, p params) func() {
		return func() {
			m.dismiss(q)
			m.ready = false // a command that is typed next needs the new snapshot
			m.request(method, p, nil, nil)
			m.snapshot(done)
		}
	}
	q.escape = decide("kv/set", params{"thread_id": m.threadID, "scope": "project", "key": keyTrustDeclined, "value": status.Hash})
	q.answers = []answer{
		{"n", "No, ignore them", "", q.escape},
		{"y", "Yes, trust them", "until they change", decide("trust/grant", params{"workspace": m.workspace, "hash": status.Hash})},
	}
	return q
}
