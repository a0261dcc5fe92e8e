package store

import (
	"database/sql"
	"sync"

	sqlite3 "modernc.org/sqlite/lib"
)

// writer groups concurrent writes into one transaction. Whichever caller gets
// the turn commits for all who are waiting, so a lone write pays no hand-off.
type writer struct {
	turn    sync.Mutex
	mu      sync.Mutex
	waiting []*write
}

// statement is a query and its arguments.
type statement struct {
	query string
	args  []any
}

// write is a list of statements that commit together.
type write struct {
	statements []statement
	done       bool // guarded, with err, by writer.turn
	err        error
}

func (w *write) add(query string, args ...any) {
	w.statements = append(w.statements, statement{query, args})
}

// commit returns once w is stored, or has failed with no effect.
func (s *Store) commit(w *write) error {
	s.writer.mu.Lock()
	s.writer.waiting = append(s.writer.waiting, w)
	s.writer.mu.Unlock()

	s.writer.turn.Lock()
	defer s.writer.turn.Unlock()
	if w.done {
		return w.err
	}
	s.writer.mu.Lock()
	group := s.writer.waiting
	s.writer.waiting = nil
	s.writer.mu.Unlock()

	err := s.transact(group...)
	for _, member := range group {
		member.done, member.err = true, s.explain(err)
		if err != nil && len(group) > 1 && code(err) != sqlite3.SQLITE_BUSY {
			member.err = s.explain(s.transact(member)) // one bad write must not fail the rest
		}
	}
	return w.err
}

func (s *Store) transact(group ...*write) error {
	// Statements are prepared first, since that needs a connection of its own.
	statements := map[string]*sql.Stmt{versionQuery: nil}
	for _, w := range group {
		for _, st := range w.statements {
			statements[st.query] = nil
		}
	}
	for query := range statements {
		stmt, err := s.prepared(query)
		if err != nil {
			return err
		}
		statements[query] = stmt
	}
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // a no-op after Commit
	for query, stmt := range statements {
		statements[query] = tx.Stmt(stmt)
	}
	// A newer reins may have migrated the file since it was opened.
	if _, err := s.knownVersion(statements[versionQuery].QueryRow()); err != nil {
		return err
	}
	for _, w := range group {
		for _, st := range w.statements {
			if _, err := statements[st.query].Exec(st.args...); err != nil {
				return err
			}
		}
	}
	return tx.Commit()
}
