package repl

import (
	"context"
	"io"
)

// input is stdin, made so that a wait for it can be given up. It reads only
// when asked, and keeps for the next asker what arrives too late.
type input struct {
	source  io.Reader
	pending chan chunk
}

type chunk struct {
	data []byte
	err  error
}

func (in *input) next(ctx context.Context) ([]byte, error) {
	if in.pending == nil {
		in.pending = make(chan chunk, 1)
		go func(done chan<- chunk) {
			buf := make([]byte, 32<<10)
			n, err := in.source.Read(buf)
			done <- chunk{buf[:n], err}
		}(in.pending)
	}
	select {
	case c := <-in.pending:
		in.pending = nil
		return c.data, c.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// reader is an input as an io.Reader, for as long as ctx lasts.
type reader struct {
	ctx   context.Context
	input *input
	chunk
}

func (r *reader) Read(p []byte) (int, error) {
	if len(r.data) == 0 && r.err == nil {
		r.data, r.err = r.input.next(r.ctx)
	}
	if len(r.data) == 0 {
		return 0, r.err
	}
	n := copy(p, r.data)
	r.data = r.data[n:]
	return n, nil
}
