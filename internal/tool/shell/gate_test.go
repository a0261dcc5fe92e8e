package shell

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestATimeoutWaitsForTheUser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		questions := 0
		g := &gate{permit: func(context.Context, string, string) error {
			questions++
			time.Sleep(time.Hour)
			return nil
		}}
		v, start := g.enter(t.Context()), time.Now()
		defer g.leave(v)
		go func() {
			for range 3 {
				_ = g.Permit("a.example", "")
			}
		}()
		err := bashTool{&kit{gate: g}}.await(t.Context(), &command{}, v, time.Minute)
		if took := time.Since(start); err == nil || took != time.Hour+time.Minute || questions != 1 {
			t.Errorf("got %v after %v and %d questions, want a timeout after 1h1m and one", err, took, questions)
		}
	})
}
