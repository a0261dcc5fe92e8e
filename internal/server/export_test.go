package server

import "time"

// Shrunk returns the options with limits small enough to reach in a test. Zero keeps a limit.
func (o Options) Shrunk(connections int, patience, keepAlive time.Duration) Options {
	o.maxConnections, o.patience, o.keepAlive = connections, patience, keepAlive
	return o
}
