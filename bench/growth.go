//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"log"
	"strconv"
	"strings"
)

// sizes are the entries of a thread, or the threads of a store. The smallest shows what is only start-up.
var sizes = []int{100, 1000, 10_000}

const (
	// entriesPerTurn is a message, a reply of calls, their results and an answer.
	entriesPerTurn = readsPerTurn + 3
	// opsAtOnce stays within a thread's queue.
	opsAtOnce = 25
)

// store is a home that has been filled to a size.
type store struct {
	*user
	size int
}

// operation is something to time on stores of each size.
type operation struct {
	name string
	run  func(store) (sample, error)
}

// measureGrowth has a group for each operation, with a cell for each size.
func (r *rig) measureGrowth() ([]group, error) {
	// Resuming adds a turn, so it comes last.
	onEntries := []operation{
		{"Export Markdown, by entries", func(s store) (sample, error) { return s.export("markdown", "pong", s.size/entriesPerTurn) }},
		{"Export events, by entries", func(s store) (sample, error) { return s.export("jsonl", "turn_complete", s.size/entriesPerTurn) }},
		{"Resume a turn, by entries", func(s store) (sample, error) { return r.resume(s, s.size) }},
	}
	if need("tmux", "ps") == nil {
		onEntries = append(onEntries, operation{"Resume the TUI, by entries", store.resumeTUI})
	}
	long, err := r.grow("entries", store.fillThread, onEntries)
	if err != nil {
		return nil, err
	}
	many, err := r.grow("threads", store.fillThreads, []operation{
		{"List all, by threads", store.list},
		{"Export one, by threads", func(s store) (sample, error) { return s.export("markdown", "pong", 1) }},
		{"Resume a turn, by threads", func(s store) (sample, error) { return r.resume(s, 2) }},
	})
	return append(long, many...), err
}

func (r *rig) grow(unit string, fill func(store) error, operations []operation) ([]group, error) {
	var stores []store
	for _, size := range sizes {
		log.Printf("filling a store with %d %s", size, unit)
		u, err := r.newUser(r.reins().agent)
		if err != nil {
			return nil, err
		}
		if err := fill(store{u, size}); err != nil {
			return nil, err
		}
		stores = append(stores, store{u, size})
	}
	var groups []group
	for _, op := range operations {
		var cells []*cell
		for _, s := range stores {
			cells = append(cells, &cell{name: thousands(float64(s.size)), run: func() (sample, error) { return op.run(s) }})
		}
		g, err := r.takeTurns(op.name, smallBudget, cells...)
		if err != nil {
			return nil, err
		}
		groups = append(groups, g)
	}
	return groups, nil
}

// fillThread makes one long thread, named 0.
func (s store) fillThread() error {
	if err := s.save("project/notes.txt", strings.Repeat("A line of the notes, about as long as a line of code is.\n", readsPerTurn)); err != nil {
		return err
	}
	return s.converse(s.size/entriesPerTurn, "BENCH_READS", func(int) int { return 0 })
}

// fillThreads makes threads of one turn each, named from 0.
func (s store) fillThreads() error {
	return s.converse(s.size, "BENCH_ONE", func(turn int) int { return turn })
}

// converse runs real turns through reins proto.
func (s store) converse(turns int, prompt string, threadOf func(turn int) int) error {
	for first := 0; first < turns; first += opsAtOnce {
		var ops strings.Builder
		batch := min(opsAtOnce, turns-first)
		for turn := first; turn < first+batch; turn++ {
			fmt.Fprintf(&ops, `{"op_id":"%d","thread_id":"%d","session_id":"s","op":{"kind":"send_message","content":"%s %[1]d"}}`+"\n", turn, threadOf(turn), prompt)
		}
		events := tally{word: []byte(`"event":"turn_complete"`)}
		if _, err := s.run(strings.NewReader(ops.String()), &events, s.binary, "proto"); err != nil {
			return err
		}
		if events.count != batch {
			return fmt.Errorf("%d turns of %d ended:\n%s", events.count, batch, events.tail)
		}
	}
	return nil
}

func (s store) export(format, word string, times int) (sample, error) {
	return s.expect(word, times, s.binary, "thread", "export", "--thread-id", "0", "--format", format)
}

// resume times a turn on the latest thread, whose request must hold all its entries.
func (r *rig) resume(s store, entries int) (sample, error) {
	took, requests, err := r.ask(s.user, []string{"exec", "--continue"}, "BENCH_ONE", "pong", 1)
	if err == nil && requests[0].Messages < entries+2 { // with the system prompt and the new message
		err = fmt.Errorf("the request held %d messages, want the %d entries and two more", requests[0].Messages, entries)
	}
	return took, err
}

// resumeTUI waits for the answer to the message that resume sent, which follows the whole history.
func (s store) resumeTUI() (sample, error) {
	defer s.stopTmux()
	if err := s.startTmux(); err != nil {
		return sample{}, err
	}
	return s.openTUI("BENCH_ONE", 0, s.binary, "--continue")
}

func (s store) list() (sample, error) {
	var out strings.Builder
	took, err := s.run(nil, &out, s.binary, "thread", "list", "--limit", strconv.Itoa(s.size))
	if err != nil {
		return took, err
	}
	var threads []struct {
		ID string `json:"thread_id"`
	}
	if err := json.Unmarshal([]byte(out.String()), &threads); err != nil {
		return took, err
	}
	listed := map[string]bool{}
	for _, t := range threads {
		listed[t.ID] = true
	}
	if len(listed) != s.size {
		return took, fmt.Errorf("it listed %d threads of %d", len(listed), s.size)
	}
	return took, nil
}
