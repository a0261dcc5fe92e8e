package store

// SessionScope is the scope of the keys that a thread owns. They are deleted with it.
const SessionScope = "session"

const setKeyQuery = `INSERT OR REPLACE INTO keys VALUES (?, ?, ?, ?)`

// Keys returns the keys that an owner has in a scope.
func (s *Store) Keys(scope, owner string) (map[string]string, error) {
	pairs, err := collect(s, func(p *[2]string) []any { return []any{&p[0], &p[1]} },
		`SELECT key, value FROM keys WHERE scope = ? AND owner = ?`, scope, owner)
	keys := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		keys[pair[0]] = pair[1]
	}
	return keys, err
}

// SetKey sets a key, or removes it if value is nil. It needs no Lock.
func (s *Store) SetKey(scope, owner, key string, value *string) error {
	var w write
	if value == nil {
		w.add(`DELETE FROM keys WHERE scope = ? AND owner = ? AND key = ?`, scope, owner, key)
	} else {
		w.add(setKeyQuery, scope, owner, key, *value)
	}
	return s.commit(&w)
}
