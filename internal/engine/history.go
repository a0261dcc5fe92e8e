package engine

import (
	"encoding/json"
	"fmt"

	"github.com/reins/reins/internal/provider"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/protocol"
)

// entry is a node of the history tree, as it is stored.
type entry struct {
	provider.Message
	// Context is what reins adds to a user's words. The model sees it after them.
	Context string          `json:"context,omitempty"`
	TurnID  string          `json:"turn_id"`
	Usage   *provider.Usage `json:"usage,omitempty"`
	// At is when that model call ended, in Unix milliseconds, and Break why it missed the cache, if reins knows.
	At    int64  `json:"at,omitempty"`
	Break string `json:"break,omitempty"`
	// Delegated is what the sub-agent of a task call used.
	Delegated *protocol.Usage `json:"delegated,omitempty"`
	// File is the file that a call touched.
	File *touch `json:"file,omitempty"`
	// Nested lists the folders whose instruction files Context holds.
	Nested []string `json:"nested,omitempty"`
	// Compaction is set on an entry that stands for all those before it.
	Compaction *compaction `json:"compaction,omitempty"`
}

const compactionKind = "compaction"

func (e entry) kind() string {
	if e.Compaction != nil {
		return compactionKind
	}
	return e.Role
}

func (e entry) forModel() provider.Message {
	m := e.Message
	if m.Text != "" && e.Context != "" {
		m.Text += "\n\n"
	}
	m.Text += e.Context
	return m
}

// record stages an entry of the open turn as the new leaf, and returns its id.
func (t *thread) record(e entry) string {
	e.TurnID = t.state.Turn.ID
	if e.Usage != nil {
		e.At, e.Break, t.state.Break = t.engine.opts.Now().UnixMilli(), t.state.Break, ""
	}
	id := protocol.NewID("entry")
	t.batch.Entries = append(t.batch.Entries, store.Entry{ID: id, Parent: t.row.Leaf, Kind: e.kind(), Data: mustEncode(e)})
	t.keepImages(e.Images)
	t.row.Leaf = id
	t.touch()
	return id
}

func (t *thread) keepImages(images []provider.Image) {
	for _, image := range images {
		if t.batch.Images == nil {
			t.batch.Images = map[string][]byte{}
		}
		t.batch.Images[image.Hash] = image.Data
	}
}

// pin stages a new epoch, with the reasons that it misses the cache.
func (t *thread) pin(e epoch, breaks ...protocol.PrefixCacheChange) {
	t.batch.Epoch = mustEncode(e)
	t.touch()
	for _, change := range breaks {
		t.state.Break = change.PinReason
		t.emit(change)
	}
}

func decodeEntries(stored []store.Entry, err error) ([]entry, error) {
	if err != nil {
		return nil, err
	}
	entries := make([]entry, len(stored))
	for i, s := range stored {
		if err := json.Unmarshal(s.Data, &entries[i]); err != nil {
			return nil, fmt.Errorf("entry %s is damaged: %w", s.ID, err)
		}
	}
	return entries, nil
}

// loadConversation reads a thread's epoch and its history up to leaf, from the last compaction on.
func (e *Engine) loadConversation(threadID, leaf string) (c conversation, err error) {
	if leaf == "" {
		return c, nil
	}
	entries, err := decodeEntries(e.store.Tail(threadID, leaf, compactionKind))
	if err != nil {
		return c, err
	}
	for _, entry := range entries {
		c.add(entry)
	}
	for _, m := range c.history {
		if err := e.loadImages(m.Images); err != nil {
			return c, err
		}
	}
	data, err := e.store.Epoch(threadID)
	if err != nil || data == nil {
		return c, err
	}
	return c, json.Unmarshal(data, &c.epoch)
}

func (e *Engine) loadImages(images []provider.Image) (err error) {
	for i := range images {
		if images[i].Data, err = e.store.Image(images[i].Hash); err != nil {
			return err
		}
	}
	return nil
}

// eachEvent calls f on the stored events after since, up to and including until.
func (e *Engine) eachEvent(threadID string, since, until uint64, f func(protocol.EventEnvelope)) error {
	for since < until {
		page, err := e.store.Events(threadID, since, int(min(until-since, pageSize)))
		if len(page) == 0 {
			return err
		}
		for _, stored := range page {
			var envelope protocol.EventEnvelope
			if err := envelope.UnmarshalJSON(stored.Data); err != nil {
				return fmt.Errorf("thread %s is damaged: %w", threadID, err)
			}
			f(envelope)
			since = stored.Seq
		}
	}
	return nil
}
