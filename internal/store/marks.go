package store

// Mark is a point of a thread that undo or redo can return to.
type Mark struct {
	ID string
	// Data belongs to the engine.
	Data []byte
}

// addMarks stages a batch's marks. A new one remembers the epoch that was in
// force before the batch, and one that exists takes only the new data.
func (w *write) addMarks(b *Batch) {
	id := b.Thread.ID
	if b.MarksFrom != "" {
		w.add(`INSERT INTO epochs SELECT ?, data FROM epochs WHERE thread_id = ? ORDER BY rowid`, id, b.MarksFrom)
		w.add(`INSERT INTO marks SELECT ?, id, epochs, data FROM marks WHERE thread_id = ?`, id, b.MarksFrom)
	}
	for _, m := range b.Marks {
		w.add(`INSERT INTO marks VALUES (?1, ?2, (SELECT count(*) FROM epochs WHERE thread_id = ?1), ?3)
			ON CONFLICT DO UPDATE SET data = excluded.data`, id, m.ID, m.Data)
	}
}

// Mark returns a mark's data, or nil.
func (s *Store) Mark(threadID, id string) ([]byte, error) {
	return s.blob(`SELECT data FROM marks WHERE thread_id = ? AND id = ?`, threadID, id)
}

// EpochAt returns the request prefix that was in force when a mark was made, or nil.
func (s *Store) EpochAt(threadID, markID string) ([]byte, error) {
	return s.blob(`SELECT data FROM (SELECT data, row_number() OVER (ORDER BY rowid) AS n FROM epochs WHERE thread_id = ?1)
		WHERE n = (SELECT epochs FROM marks WHERE thread_id = ?1 AND id = ?2)`, threadID, markID)
}

// Marks returns the data of a thread's marks.
func (s *Store) Marks(threadID string) ([][]byte, error) {
	return collect(s, func(b *[]byte) []any { return []any{b} }, `SELECT data FROM marks WHERE thread_id = ?`, threadID)
}

// AllMarks returns the data of every thread's marks.
func (s *Store) AllMarks() ([][]byte, error) {
	return collect(s, func(b *[]byte) []any { return []any{b} }, `SELECT data FROM marks`)
}
