package engine

import (
	"fmt"

	"github.com/reins/reins/internal/provider"
)

// A model is warned at its warnRepeats-th failure of the same call, and stopped at its maxRepeats-th.
const (
	warnRepeats = 3
	maxRepeats  = 5
)

// repeats counts the failures of each call since the turn last changed anything.
type repeats map[string]int

// watchRepeats notes how a call ended, and returns a warning for the model, or "".
func (t *turn) watchRepeats(call provider.Call, failed bool) string {
	key := digest([]byte(call.Name + string(call.Arguments)))
	switch {
	case t.repeats == nil, !failed && !t.readOnly(call):
		t.repeats = repeats{}
	case !failed:
		delete(t.repeats, key)
	}
	if !failed {
		return ""
	}
	t.repeats[key]++
	n := t.repeats[key]
	if n >= maxRepeats {
		t.halt(fmt.Errorf("the model made the same failing %.80s call %d times, so it was stopped; tell it what to try instead", call.Name, n))
	}
	if n < warnRepeats {
		return ""
	}
	return fmt.Sprintf("\n\n[This same call has now failed %d times, with nothing changed in between. Try something else: the turn is stopped at %d.]", n, maxRepeats)
}
