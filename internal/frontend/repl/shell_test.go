package repl

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/client"
	"github.com/reins/reins/internal/rpc"
	"github.com/reins/reins/protocol"
)

type echoParams struct {
	Text    string          `json:"text" doc:"anything"`
	MaxSize uint64          `json:"max_size,omitempty"`
	Offset  *int64          `json:"offset,omitempty"`
	Ratio   float64         `json:"ratio,omitempty"`
	Loud    bool            `json:"loud,omitempty"`
	Tone    string          `json:"tone,omitempty" enum:"warm,cold"`
	Value   json.RawMessage `json:"value,omitempty"`
	PIN     string          `json:"pin,omitempty" secret:"true"`
}

// fixture is a registry of controllers that show what they were sent.
type fixture struct {
	*rpc.Registry
	historyFile string
	// sessions gets the session of each call to demo/attach.
	sessions chan *rpc.Session
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{rpc.NewRegistry("test"), filepath.Join(t.TempDir(), "repl_history"), make(chan *rpc.Session, 1)}
	f.Namespace("demo", "For tests.")
	rpc.Handle(f.Registry, "config/paths", "", func(context.Context, struct{}) (map[string]string, error) {
		return map[string]string{"history": f.historyFile}, nil
	})
	rpc.Handle(f.Registry, "demo/echo", "Give the params back.", func(_ context.Context, p echoParams) (echoParams, error) { return p, nil })
	rpc.Handle(f.Registry, "demo/emit", "Give the value back.", func(_ context.Context, p struct {
		Value json.RawMessage `json:"value"`
	}) (json.RawMessage, error) {
		return p.Value, nil
	})
	rpc.Handle(f.Registry, "demo/attach", "", func(ctx context.Context, _ struct{}) (string, error) {
		f.sessions <- rpc.SessionFrom(ctx)
		return "attached", nil
	})
	rpc.Handle(f.Registry, "demo/ask", "", func(ctx context.Context, form protocol.Form) (map[string]any, error) {
		answer, err := rpc.Park(ctx, form)
		return map[string]any{"answer": answer.Kind, "length": len(answer.Input)}, err
	})
	return f
}

func (f *fixture) shell(t testing.TB, stdin io.Reader, stdout, stderr io.Writer) *Shell {
	s := New(client.New(f.Connect()), NewConsole(stdin, stdout, stderr, nil), new(slog.LevelVar))
	t.Cleanup(s.Close)
	return s
}

// run is what a script printed, with each JSON value on one line.
type run struct {
	Stdout, Stderr string
	Failed         bool
}

func batch(t *testing.T, script string) run {
	var stdout, stderr strings.Builder
	err := newFixture(t).shell(t, strings.NewReader(script), &stdout, &stderr).Batch(t.Context())
	return run{oneLine(stdout.String()), stderr.String(), errors.Is(err, ErrFailed)}
}

func eval(t *testing.T, script string) run {
	var stdout, stderr strings.Builder
	err := newFixture(t).shell(t, nil, &stdout, &stderr).Eval(t.Context(), script)
	return run{oneLine(stdout.String()), stderr.String(), errors.Is(err, ErrFailed)}
}

func oneLine(output string) string {
	var out bytes.Buffer
	for dec := json.NewDecoder(strings.NewReader(output)); dec.More(); out.WriteByte('\n') {
		var value json.RawMessage
		if dec.Decode(&value) != nil || json.Compact(&out, value) != nil {
			return output
		}
	}
	return strings.TrimSpace(out.String())
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestResults(t *testing.T) {
	for script, want := range map[string]string{
		`demo echo --text 'a; "b"' --max-size 18446744073709551615 --offset -1 --ratio=1e3 --loud true --tone cold`: `{"text":"a; \"b\"","max_size":18446744073709551615,"offset":-1,"ratio":1000,"loud":true,"tone":"cold"}`,

		`demo echo --text first --text C:\last`:           `{"text":"C:\\last"}`,
		`demo echo --text --help`:                         `{"text":"--help"}`,
		`demo echo --text "" --value [1, "];", {},]`:      `{"text":"","value":[1,"];",{}]}`,
		`demo echo {"text": "it's \"}\"", /* why */ }`:    `{"text":"it's \"}\""}`,
		`demo emit --value gpt-5; demo emit --value 5`:    "\"gpt-5\"\n5",
		`demo emit --value "` + "\u009b\u202e\x7f" + `"`:  `"\u009b\u202e\u007f"`,
		`call openhuman.demo_echo {"text": "x"}`:          `{"text":"x"}`,
		`call --method=demo/echo --params={"text": "x"}`:  `{"text":"x"}`,
		"call core.ping;; exit; nonsense '":               `{"ok":true}`,
		"# it's a comment; core version\ncore ping # not": ``,
		`demo emit --help`:                                `[{"param":"--value","type":"json","required":true,"description":""}]`,
		`config`:                                          `[{"function":"paths","description":""}]`,
		`.json off; demo emit --value {"content": [{"type": "text", "text": "a <b>"}], "is_error": false}`: "a <b>\n",
		`.json; demo emit --help`: "demo emit: Give the value back.\n\nPARAM    TYPE  REQUIRED  DESCRIPTION\n--value  json  true      \n",
	} {
		if got := eval(t, script); got.Stdout != want || got.Failed != (want == "") {
			t.Errorf("%s\n got %+v\nwant %s", script, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	const help = "\nhint: reins demo echo --help"
	for script, want := range map[string]string{
		`dmeo echo`:                  "unknown command 'dmeo'\nhint: did you mean 'demo'? Or run `help` to see the commands",
		`demo/echo`:                  "unknown command 'demo/echo'\nhint: did you mean 'call demo/echo'?",
		`demo shout`:                 "unknown function 'demo shout'\nhint: run `demo` to see its functions",
		`demo echo`:                  "missing required param 'text'" + help,
		`demo echo hello`:            "invalid arg 'hello', expected --<param> <value>" + help,
		`demo echo --text`:           "missing value for --text" + help,
		`demo echo --loud yes`:       "expected bool, got 'yes'" + help,
		`demo echo --max_size -1`:    "expected u64, got '-1'" + help,
		`demo echo --ratio NaN`:      "expected f64, got 'NaN'" + help,
		`demo echo {text}`:           "invalid JSON params: invalid character 't'",
		`demo echo {"text": "}"`:     "invalid JSON params: unclosed {",
		`demo echo --text it's`:      "unclosed quote '",
		"demo echo --text caf\xe9":   "the command is not UTF-8 text",
		`demo echo --text a --txt b`: "unknown param 'txt' for demo.echo\nhint: did you mean 'text'?",
		`call demo/nope`:             "unknown method: demo/nope",
		`call`:                       "missing required param 'method'",
		`schema dem`:                 "unknown namespace 'dem'\nhint: did you mean 'demo'?",
		`.time maybe`:                "expected on or off, got 'maybe'",
		`exit now`:                   "too many arguments for exit",
		"\x1b]title\a\x1b[31mred":    "unknown command 'red'",

		`demo ask --kind input --name "API key"`: (protocol.Form{Kind: "input", Name: "API key"}).Missing(),
	} {
		if got := eval(t, script); !got.Failed || got.Stdout != "" || !strings.HasPrefix(got.Stderr, "error: "+want) {
			t.Errorf("%s\n got %+v\nwant %s", script, got, want)
		}
	}
}

func TestResultsThatReportFailure(t *testing.T) {
	for result, failed := range map[string]bool{
		`{"content":[],"is_error":true}`:                        true,
		`{"ok":false,"error":"no"}`:                             true,
		`{"ok":false}`:                                          false,
		`[{"is_error":true}]`:                                   false,
		`{"content":"an export","error":"a connection's last"}`: false,
	} {
		same(t, eval(t, "demo emit --value "+result), run{Stdout: result, Failed: failed})
	}
}

func TestModes(t *testing.T) {
	var stderr strings.Builder
	s := newFixture(t).shell(t, nil, io.Discard, &stderr)
	s.runScript(t.Context(), ".time; core ping; .time off; core ping; .verbose")
	if !regexp.MustCompile(`^time: on\n\(\d+ms\)\ntime: off\nverbose: on\n$`).MatchString(stderr.String()) {
		t.Errorf("got %q", &stderr)
	}
	same(t, s.level.Level(), slog.LevelDebug)
	s.runScript(t.Context(), ".verbose")
	same(t, s.level.Level(), slog.LevelInfo)
}

func TestBatchReadsTheSameHoweverSaved(t *testing.T) {
	const script = "demo echo {\"text\": \"é\",}\n\n  # it's skipped\nnonsense\ncore ping"
	crlf := strings.ReplaceAll(script, "\n", "\r\n")
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+crlf)))
	for _, saved := range []string{script, script + "\n", "\ufeff" + script, crlf, string(wide)} {
		same(t, batch(t, saved), run{
			Stdout: "{\"text\":\"é\"}\n{\"ok\":true}",
			Stderr: "error: unknown command 'nonsense'\nhint: run `help` to see the commands\nnote: line 4 failed\n",
			Failed: true,
		})
	}
	same(t, batch(t, ""), run{})
}

func TestBatchSkipsAnOversizedLine(t *testing.T) {
	got := batch(t, strings.Repeat("x", maxLine+1)+"\ncore ping\n")
	if got.Stdout != `{"ok":true}` || !got.Failed || !strings.HasPrefix(got.Stderr, "error: the line is over the limit") {
		t.Errorf("got %+v", got)
	}
}

func TestCompletion(t *testing.T) {
	s := newFixture(t).shell(t, nil, io.Discard, io.Discard)
	for typed, want := range map[string]string{
		"dem":                              "demo ",
		"co":                               "co config core",
		"con":                              "config ",
		"core ping; demo ec":               "core ping; demo echo ",
		"demo e":                           "demo e echo emit",
		"demo echo ":                       "demo echo --",
		"demo echo --max-":                 "demo echo --max_size ",
		"demo echo --text 'a b' --t":       "demo echo --text 'a b' --tone ",
		"demo echo --text=--loud --tone w": "demo echo --text=--loud --tone warm ",
		"demo echo --loud ":                "demo echo --loud  true false",
		"call demo/ec":                     "call demo/echo ",
		"schema d":                         "schema demo ",
		".time of":                         ".time off ",
		"demo echo {":                      "demo echo {",
		"demo e; # e":                      "demo e; # e",
	} {
		line, choices := s.completeLine(t.Context(), typed)
		same(t, strings.Join(append([]string{line}, choices...), " "), want)
	}
}

func TestSensitiveLines(t *testing.T) {
	s := newFixture(t).shell(t, nil, io.Discard, io.Discard)
	for line, want := range map[string]bool{
		"x --API-KEY k": true, "x --Token t": true, "encrypt secret": true, "x --private-key k": true, "mnemonic": true,
		`x {"signingKey" : "k"}`: true, `x --args "{\"myKey\":1}"`: true, "demo echo --pin 1234": true,
		"kv set --key model": false, `x {"keyboard": "uk"}`: false, "demo echo --text a": false,
	} {
		if got := s.sensitive(t.Context(), line); got != want {
			t.Errorf("sensitive(%q) = %v", line, got)
		}
	}
}

// TestSplitUndoesQuoting joins random words, each quoted or as JSON, and splits them again.
func TestSplitUndoesQuoting(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	alphabet := []rune("a é;#{}[]\\\"'\n=")
	for range 2000 {
		var want, typed []string
		for range 1 + r.IntN(4) {
			runes := make([]rune, r.IntN(6))
			for i := range runes {
				runes[i] = alphabet[r.IntN(len(alphabet))]
			}
			word := string(runes)
			if encoded, _ := json.Marshal(map[string][]string{word: {word}}); r.IntN(2) == 0 {
				want, typed = append(want, string(encoded)), append(typed, string(encoded))
			} else {
				want, typed = append(want, word), append(typed, "'"+strings.ReplaceAll(word, "'", `'"'"'`)+"'")
			}
		}
		line := strings.Join(typed, " ")
		got, err := split(line + ";" + line)
		if err != nil || !cmp.Equal(got, [][]string{want, want}) {
			t.Fatalf("split %q twice: got %q, %v", line, got, err)
		}
	}
}

func FuzzLine(f *testing.F) {
	f.Add(`demo echo --text 'a b' --value={"a": ["]",]}; call core/ping # x`)
	s := newFixture(f).shell(f, nil, io.Discard, io.Discard)
	f.Fuzz(func(t *testing.T, line string) {
		s.completeLine(t.Context(), line)
		commands, _ := split(line)
		if slices.ContainsFunc(commands, func(words []string) bool { return len(words) == 0 }) {
			t.Errorf("got an empty command in %q", commands)
		}
		if value, err := parseJSON(line); err == nil {
			plain := regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(renderJSON(value, true), "")
			if !json.Valid([]byte(plain)) {
				t.Errorf("%s was printed as %s", value, plain)
			}
		}
	})
}
