//go:build unix

package tui_test

import (
	"testing"

	fake "github.com/reins/reins/internal/fakemodel"
)

func TestFromAPlanThroughASubagentToCompaction(t *testing.T) {
	plan := func(status string) fake.Step {
		return fake.Call("update_plan", `{"plan":[{"step":"Survey","status":"`+status+`"},{"step":"Fix","status":"pending"}]}`)
	}
	release := make(chan struct{})
	w := newWorld(t, plan("pending"), fake.Say("Two steps."),
		fake.Reply(plan("in_progress"), fake.Call("task", `{"description":"look around","prompt":"look"}`)),
		fake.Call("read", `{"path":"README.md"}`), fake.Hold(release, "It greets."), fake.Say("Surveyed."), fake.Say("SUMMARY"))
	s := w.open()
	s.does("/plan tidy up"+enter, "[ ] Survey", "Two steps.", "/plan approves")
	s.does("/plan"+enter, "Carry the plan out")
	s.does("Approve"+enter, "[>] Survey", "look around", "1 model call · read README.md")
	close(release)
	s.rests("Surveyed.")
	s.does("/compact"+enter, "Compacted the context")
	s.does("/usage"+enter, "7 model calls", "of which sub-agents", "tool definitions")
	s.quits()
}
