package store

import "fmt"

// Check reads the whole database for damage, and tries a write that changes nothing.
func (s *Store) Check() error {
	verdict, err := s.blob(`PRAGMA quick_check(1)`)
	if err != nil {
		return err
	}
	if string(verdict) != "ok" {
		return fmt.Errorf("the database %s is damaged (%.200q); restore it from a backup, or move it aside to start afresh", s.path(), verdict)
	}
	var w write
	w.add(`DELETE FROM keys WHERE 0`)
	return s.commit(&w)
}
