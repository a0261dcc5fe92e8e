package endpoint_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/reins/reins/internal/connect/endpoint"
)

func TestClean(t *testing.T) {
	for typed, want := range map[string]endpoint.Base{
		"https://llm.example.com/v1/":                  {URL: "https://llm.example.com/v1"},
		"\thttps://LLM.example.com\r\n":                {URL: "https://llm.example.com/v1"},
		`"https://llm.example.com/api/paas/v4"`:        {URL: "https://llm.example.com/api/paas/v4"},
		"https://llm.example.com/v1/chat/completions/": {URL: "https://llm.example.com/v1"},
		"https://llm.example.com/chat/completions":     {URL: "https://llm.example.com"},
		"https://llm.example.com/v1/messages":          {URL: "https://llm.example.com/v1"},
		"llm.example.com/openai":                       {URL: "https://llm.example.com/openai"},
		"llm.example.com/d/x/chat/completions?v=1&w=2": {URL: "https://llm.example.com/d/x", Query: "v=1&w=2"},
		"localhost:11434":                              {URL: "http://localhost:11434/v1"},
		"192.168.1.9:8000":                             {URL: "http://192.168.1.9:8000/v1"},
		"http://[::1]:8080":                            {URL: "http://[::1]:8080/v1"},
		"https://me:p%40ss@llm.example.com":            {URL: "https://llm.example.com/v1", User: "me:p@ss"},
	} {
		if got, err := endpoint.Clean(typed); got != want || err != nil {
			t.Errorf("Clean(%q) = %+v, %v; want %+v", typed, got, err, want)
		}
	}
}

func TestCleanRefusesWithoutQuoting(t *testing.T) {
	for _, typed := range []string{
		"", "ftp://hunter2.example.com", "http://", "https://example.com/v1?key=hunter2", "http://me:hunter2@example.com:port",
		"http://example.com:99999", "hunter2 example.com", "https://example.com/hunter2" + strings.Repeat("a", endpoint.MaxURLBytes),
	} {
		if got, err := endpoint.Clean(typed); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Clean(%.40q) = %+v, %v; want an error that does not quote it", typed, got, err)
		}
	}
}

func TestName(t *testing.T) {
	for url, want := range map[string]string{
		"http://localhost:11434/v1":      "Ollama",
		"http://127.0.0.1:8000/api/v1":   "Lemonade",
		"http://127.0.0.1:8000/v1":       "local :8000",
		"https://api.groq.com/openai/v1": "Groq",
		"https://api.z.ai/api/coding/v4": "Z.AI",
		"http://localhost:9999/v1":       "localhost:9999",
		"http://192.0.2.7:8000/v1":       "192.0.2.7",
		"https://llm.acme.co.uk/v1":      "acme.co.uk",
		"https://api.groq.com.example":   "com.example",
		"http://gpu-box:8000/v1":         "gpu-box",
	} {
		if got := endpoint.Name(url, endpoint.Local()); got != want {
			t.Errorf("Name(%q) = %q, want %q", url, got, want)
		}
	}
}

func TestOrigin(t *testing.T) {
	for url, want := range map[string]string{
		"https://me:pw@API.example.com:443/v1": "https://api.example.com",
		"http://api.example.com:443/v1":        "http://api.example.com:443",
		"/v1":                                  "",
	} {
		if got := endpoint.Origin(url); got != want {
			t.Errorf("Origin(%q) = %q, want %q", url, got, want)
		}
	}
}

// checkSaved holds Clean to its contract: what is saved reads back as the
// same URL, without credentials.
func checkSaved(t *testing.T, typed string) {
	base, err := endpoint.Clean(typed)
	if err != nil || len(base.Setting()) > endpoint.MaxURLBytes {
		return
	}
	if again, err := endpoint.Clean(base.Setting()); err != nil || again != (endpoint.Base{URL: base.URL, Query: base.Query}) {
		t.Errorf("%q cleans to %q, which reads back as %+v, %v", typed, base.URL, again, err)
	}
}

func TestCleanReadsBackWhatItSaves(t *testing.T) {
	pieces := []string{"http://", "a:b@", "localhost", "x.example", ":80", "/", "/v1", "/chat/completions", "/messages", "%2F", "é", "[::1]", "'", "?", "v=1"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var typed strings.Builder
		for range random.IntN(7) {
			typed.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkSaved(t, typed.String())
	}
}

func FuzzClean(f *testing.F) {
	f.Add("https://me:pw@llm.example.com:8443/v1/chat/completions")
	f.Fuzz(checkSaved)
}
