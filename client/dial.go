package client

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/coder/websocket"
)

// ServerFile is the file in the home in which a running server describes itself.
const ServerFile = "server.json"

// ErrNoServer reports that no server is running in a home.
var ErrNoServer = errors.New("no server is running")

// Server is the content of [ServerFile].
type Server struct {
	// URL is the base of the HTTP routes.
	URL string `json:"url"`
	// Socket is the path of the Unix socket.
	Socket string `json:"socket"`
	// Token authorizes HTTP requests. Holding it is full authority as the user.
	Token string `json:"token"`
	PID   int    `json:"pid"`
}

// FindServer reads the [ServerFile] of a home. An empty home means
// $REINS_HOME, or else ~/.reins.
func FindServer(home string) (Server, error) {
	if home == "" {
		home = os.Getenv("REINS_HOME")
	}
	if home == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return Server{}, fmt.Errorf("%w; set REINS_HOME", err)
		}
		home = filepath.Join(user, ".reins")
	}
	path := filepath.Join(home, ServerFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Server{}, fmt.Errorf("%w in %s; start one with `reins serve`", ErrNoServer, home)
	} else if err != nil {
		return Server{}, err
	}
	var server Server
	if err := json.Unmarshal(data, &server); err != nil {
		return Server{}, fmt.Errorf("%s is damaged (%w); restart `reins serve`", path, err)
	}
	return server, nil
}

// Dial connects to the Unix socket of the server in a home, found as by [FindServer].
func Dial(ctx context.Context, home string) (*Client, error) {
	server, err := FindServer(home)
	if err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", server.Socket)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w (%w); start one with `reins serve`", ErrNoServer, err))
	}
	return New(Lines(conn)), nil
}

// Lines is the Transport of a stream that carries one message a line, such as
// the pipes of `reins serve --stdio`.
func Lines(stream io.ReadWriteCloser) Transport {
	return lines{stream, bufio.NewReaderSize(stream, 32<<10)}
}

type lines struct {
	io.WriteCloser
	reader *bufio.Reader
}

func (l lines) Send(message []byte) error {
	_, err := l.Write(append(message, '\n'))
	return err
}

func (l lines) Receive() ([]byte, error) { return l.reader.ReadBytes('\n') }

// DialWebSocket connects to the server whose [Server.URL] is url.
func DialWebSocket(ctx context.Context, url, token string) (*Client, error) {
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + token}}}
	conn, _, err := websocket.Dial(ctx, strings.TrimSuffix(url, "/")+"/ws", options) //nolint:bodyclose // the library owns the body
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", url, err)
	}
	conn.SetReadLimit(-1) // an export is as long as its thread
	return New(webSocket{conn}), nil
}

type webSocket struct{ conn *websocket.Conn }

func (w webSocket) Send(message []byte) error {
	return w.conn.Write(context.Background(), websocket.MessageText, message)
}

func (w webSocket) Receive() ([]byte, error) {
	_, message, err := w.conn.Read(context.Background())
	return message, err
}

func (w webSocket) Close() error { return w.conn.CloseNow() }
