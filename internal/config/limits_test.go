package config

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// repeated gives n entries, each with its number in the place of #.
func repeated(n int, entry string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.ReplaceAll(entry, "#", fmt.Sprint(i)) + ",")
	}
	return b.String()
}

func TestListsHaveLimits(t *testing.T) {
	for _, c := range []struct {
		outer, entry string
		limit        int
	}{
		{`{"web_private_hosts": [%s]}`, `"h#"`, maxItems},
		{`{"connections": {%s}}`, `"c#": {"driver": "d"}`, maxConnections},
		{`{"local_servers": [%s]}`, `{"name": "#", "url": "http://host"}`, maxLocalServers},
	} {
		w := newWorld(t)
		w.write("home/config.json", fmt.Sprintf(c.outer, repeated(c.limit, c.entry)))
		w.config()
		w.write("home/config.json", fmt.Sprintf(c.outer, repeated(c.limit+1, c.entry)))
		_, err := w.Load(w.repo)
		failsWith(t, err, fmt.Sprint("is over the limit of ", c.limit))
	}
}

func TestTooManyServersCostANotice(t *testing.T) {
	w := newWorld(t)
	w.write("repo/.mcp.json", `{"mcpServers": {`+repeated(maxServers+1, `"s#": {"command": "x"}`)+`}}`)
	w.trust()
	same(t, len(w.config().Connections), 0)
	same(t, w.config().Notices, []string{w.path("repo/.mcp.json") + ":1:1: it is over the limit of 100 servers; remove some"})
}

func TestTooManyPacksCostANotice(t *testing.T) {
	w := newWorld(t)
	for i := range maxPacks + 1 {
		w.must(os.MkdirAll(w.path(fmt.Sprintf("home/packs/%04d", i)), 0o755))
	}
	c := w.config()
	same(t, len(c.Packs), maxPacks)
	same(t, c.Notices, []string{w.path("home/packs/1000") + " and those after it are over the limit of 1000 packs; remove some"})
}
