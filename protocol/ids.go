package protocol

import (
	"crypto/rand"
	"fmt"
)

// Version is the protocol revision. Additions do not change it: clients skip
// events and keys that they do not know.
const Version = 1

// MaxMessageBytes bounds one encoded op or JSON-RPC message on every transport.
const MaxMessageBytes = 32 << 20

// NewThreadID mints a thread id. Ids are opaque: never parse or order them.
func NewThreadID() string { return NewID("thread") }

// NewSessionID mints a session id.
func NewSessionID() string { return NewID("session") }

// NewID returns prefix, a hyphen and a lowercase version 4 UUID.
func NewID(prefix string) string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // documented never to fail
	b[6] = b[6]&0x0f | 0x40
	b[8] = b[8]&0x3f | 0x80
	return fmt.Sprintf("%s-%x-%x-%x-%x-%x", prefix, b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
