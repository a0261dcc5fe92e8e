package store

// Thread is a thread's row.
type Thread struct {
	ID, Workspace, Title, ForkedFrom string
	// CreatedAt and UpdatedAt are in Unix milliseconds.
	CreatedAt, UpdatedAt int64
	LastSeq              uint64
	// Leaf is the id of the entry that the conversation ends at.
	Leaf string
	// State belongs to the engine.
	State []byte
	// Parent is set on a sub-agent's thread.
	Parent string
}

// Event is an encoded event envelope.
type Event struct {
	Seq  uint64
	Data []byte
}

// Entry is a node of the history tree.
type Entry struct {
	ID, Parent, Kind string
	Data             []byte
}

// OpKey identifies an op within its thread.
type OpKey struct{ SessionID, OpID string }

// Op is an accepted op.
type Op struct {
	OpKey
	Hash []byte
	// Pending is the encoded op until it is settled, and nil for one that was applied at once.
	Pending []byte
}

// Batch is a change to one thread. It is stored whole or not at all.
type Batch struct {
	// Thread is the row as it stands after the change. A title, once set, changes only by Rename.
	Thread  Thread
	Events  []Event
	Entries []Entry
	// Images maps a hash to the bytes of an image that an entry names.
	Images map[string][]byte
	// Epoch, if set, becomes the thread's request prefix.
	Epoch    []byte
	Accepted []Op
	Settled  []OpKey
	// Keys are session keys to set.
	Keys  map[string]string
	Marks []Mark
	// MarksFrom names a thread whose marks are copied, with the epochs that they refer to.
	MarksFrom string
}

// Commit stores a batch. The caller holds the thread's Lock.
func (s *Store) Commit(b *Batch) error {
	var w write
	t := b.Thread
	w.add(`INSERT INTO threads VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
		title = iif(title = '', excluded.title, title), updated_at = excluded.updated_at,
		last_seq = excluded.last_seq, leaf = excluded.leaf, state = excluded.state`,
		t.ID, t.Workspace, t.Title, t.ForkedFrom, t.CreatedAt, t.UpdatedAt, t.LastSeq, t.Leaf, t.State, t.Parent)
	for _, e := range b.Events {
		w.add(`INSERT INTO events VALUES (?, ?, ?)`, t.ID, e.Seq, e.Data)
	}
	for _, e := range b.Entries {
		w.add(`INSERT INTO entries VALUES (?, ?, ?, ?, ?)`, t.ID, e.ID, e.Parent, e.Kind, e.Data)
	}
	for hash, data := range b.Images {
		w.add(`INSERT OR IGNORE INTO images VALUES (?, ?)`, hash, data)
		w.add(`INSERT OR IGNORE INTO image_uses VALUES (?, ?)`, t.ID, hash)
	}
	w.addMarks(b)
	if b.Epoch != nil {
		w.add(`INSERT INTO epochs VALUES (?, ?)`, t.ID, b.Epoch)
	}
	for _, op := range b.Accepted {
		w.add(`INSERT INTO ops VALUES (?, ?, ?, ?, nullif(?, x''))`, t.ID, op.SessionID, op.OpID, op.Hash, op.Pending)
	}
	for _, op := range b.Settled {
		w.add(`UPDATE ops SET pending = NULL WHERE thread_id = ? AND session_id = ? AND op_id = ?`, t.ID, op.SessionID, op.OpID)
	}
	for key, value := range b.Keys {
		w.add(setKeyQuery, SessionScope, t.ID, key, value)
	}
	return s.commit(&w)
}

// Rename sets a thread's title. It needs no Lock.
func (s *Store) Rename(threadID, title string) error {
	var w write
	w.add(`UPDATE threads SET title = ? WHERE id = ?`, title, threadID)
	return s.commit(&w)
}

// Delete removes a thread and the images that no other thread uses. The caller holds its Lock.
func (s *Store) Delete(threadID string) error {
	var w write
	w.add(`DELETE FROM images WHERE hash IN (SELECT hash FROM image_uses WHERE thread_id = ?1)
		AND hash NOT IN (SELECT hash FROM image_uses WHERE thread_id != ?1)`, threadID)
	for _, table := range []string{"events", "entries", "epochs", "marks", "ops", "image_uses"} {
		w.add(`DELETE FROM `+table+` WHERE thread_id = ?`, threadID)
	}
	w.add(`DELETE FROM keys WHERE scope = ? AND owner = ?`, SessionScope, threadID)
	w.add(`DELETE FROM threads WHERE id = ?`, threadID)
	return s.commit(&w)
}
