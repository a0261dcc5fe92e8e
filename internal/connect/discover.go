package connect

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/connect/endpoint"
	"github.com/reins/reins/internal/connect/probe"
)

// discoverPatience is how long a local server has to show that it is there.
const discoverPatience = time.Second

// discover looks for local servers, all at once and with no credentials.
func (h *Hub) discover(ctx context.Context, cfg *config.Config) {
	var probes sync.WaitGroup
	for _, c := range localConns(cfg) {
		probes.Go(func() {
			limited, cancel := context.WithTimeout(ctx, discoverPatience)
			defer cancel()
			base, _ := endpoint.Clean(c.baseURL()) // the table holds only clean URLs
			_, err := probe.Server{BaseURL: base.String(), HTTP: h.http}.List(limited, "/models")
			h.mu.Lock()
			defer h.mu.Unlock()
			if answers := err == nil; ctx.Err() == nil && h.answering[c.baseURL()] != answers {
				h.answering[c.baseURL()] = answers
				h.changedLocked()
			}
		})
	}
	probes.Wait()
}

// discovered lists the local servers that last answered. Of two entries on
// one port, the first claims it.
func (h *Hub) discovered(cfg *config.Config) []Conn {
	h.mu.Lock()
	defer h.mu.Unlock()
	claimed := map[string]bool{}
	return slices.DeleteFunc(localConns(cfg), func(c Conn) bool {
		origin := endpoint.Origin(c.baseURL())
		if !h.answering[c.baseURL()] || claimed[origin] {
			return true
		}
		claimed[origin] = true
		return false
	})
}
