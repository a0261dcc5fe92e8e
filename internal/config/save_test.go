package config

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

func TestSavingChangesOneKey(t *testing.T) {
	set := func(value any, path ...string) func(*Files) error {
		return func(f *Files) error { return f.Set(value, path...) }
	}
	remove := func(path ...string) func(*Files) error {
		return func(f *Files) error { return f.Remove(path...) }
	}
	model := set("m", "model")
	for name, tc := range map[string]struct {
		before string
		change func(*Files) error
		after  string
	}{
		"empty":         {"", model, "{\n  \"model\": \"m\"\n}\n"},
		"only comments": {"// mine", model, "// mine\n{\n  \"model\": \"m\"\n}\n"},
		"replace":       {`{ /*a*/ "model" : /*b*/ "x" /*c*/, "effort": "$E"}`, model, `{ /*a*/ "model" : /*b*/ "m" /*c*/, "effort": "$E"}`},
		"one line":      {`{"effort": "low"}`, model, `{"effort": "low", "model": "m"}`},
		"after comment": {"{\n\t\"effort\": \"low\" // cheap\n}", model, "{\n\t\"effort\": \"low\", // cheap\n\t\"model\": \"m\"\n}"},
		"BOM, CRLF, trailing comma": {
			markUTF8 + "{\r\n    \"effort\": \"low\",\r\n}\r\n", set(1, "timeouts", "idle_seconds"),
			markUTF8 + "{\r\n    \"effort\": \"low\",\r\n    \"timeouts\": {\r\n        \"idle_seconds\": 1\r\n    },\r\n}\r\n",
		},
		"UTF-16":        {inUTF16(`{"model": "é"} // 😀`, binary.LittleEndian), model, inUTF16(`{"model": "m"} // 😀`, binary.LittleEndian)},
		"Latin-1":       {"{\"model\": \"x\"} // \xe9", model, "{\"model\": \"m\"} // \xe9"},
		"repair":        {`{"mode": "pln"}`, set("plan", "mode"), `{"mode": "plan"}`},
		"remove first":  {"{\n  // kept\n  \"model\": \"m\",\n  \"effort\": \"low\"\n}", remove("model"), "{\n  // kept\n  \"effort\": \"low\"\n}"},
		"remove last":   {"{\n  \"effort\": \"low\", // kept\n  \"model\": \"m\"\n}", remove("model"), "{\n  \"effort\": \"low\" // kept\n}"},
		"remove twice":  {`{"model": "a", "effort": "low", "model": "b"}`, remove("model"), `{"effort": "low"}`},
		"remove absent": {`{"effort": "low"}`, remove("connections", "x"), `{"effort": "low"}`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "E=expanded")
			w.write("home/config.json", tc.before)
			w.must(tc.change(w.Files))
			same(t, w.read("home/config.json"), tc.after)
		})
	}
}

func TestSavingNeverSpoilsTheFile(t *testing.T) {
	for content, want := range map[string]string{
		`{"model": `:      "the text ends too soon",
		`{"timeouts": 3}`: `"timeouts" is not an object`,
		`{}`:              "not saved: ",
	} {
		w := newWorld(t)
		w.write("home/config.json", content)
		failsWith(t, w.Set("soon", "timeouts", "idle_seconds"), want)
		same(t, w.read("home/config.json"), content)
	}
}

func TestSavingKeepsTheLinkAndMode(t *testing.T) {
	w := newWorld(t)
	w.write("dotfiles/reins.json", `{"model": "x"}`)
	w.must(os.Chmod(w.path("dotfiles/reins.json"), 0o640))
	w.must(os.Symlink("../dotfiles/reins.json", w.Path()))
	w.must(w.Set("m", "model"))
	same(t, w.read("dotfiles/reins.json"), `{"model": "m"}`)
	info, err := os.Stat(w.Path())
	w.must(err)
	same(t, info.Mode().Perm(), 0o640)
}

func TestSecrets(t *testing.T) {
	w := newWorld(t)
	w.write("home/secrets.json", `{"connections": {"a": {"apiKey": "pasted\n"}, "b": {"apiKey": "b"}}}`)
	w.must(w.UpdateSecrets("b", func(s map[string]string) error { clear(s); return nil }))
	failsWith(t, w.UpdateSecrets("a", func(s map[string]string) error { clear(s); return errors.New("refused") }), "refused")
	same(t, w.read("home/secrets.json"), `{"connections": {"a": {"apiKey": "pasted\n"}}}`)

	secrets, err := w.Secrets("a")
	w.must(err)
	same(t, secrets, map[string]string{"apiKey": "pasted"})
	info, err := os.Stat(w.path("home/secrets.json"))
	w.must(err)
	same(t, info.Mode().Perm(), 0o600)
}

func TestProcessesLoseNoEdit(t *testing.T) {
	const processes, edits = 4, 10
	if home := os.Getenv("CONFIG_TEST_HOME"); home != "" {
		files, err := Open(Options{Home: home})
		for i := 0; i < edits && err == nil; i++ {
			err = errors.Join(
				files.Set(false, "plugins", fmt.Sprint(os.Getpid(), "-", i), "enabled"),
				files.UpdateSecrets("c", func(s map[string]string) error { s["tally"] += "x"; return nil }))
		}
		if err != nil {
			t.Fatal(err)
		}
		return
	}
	w := newWorld(t)
	done := make(chan error)
	for range processes {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env, cmd.Stdout = append(os.Environ(), "CONFIG_TEST_HOME="+w.Home()), t.Output()
		go func() { done <- cmd.Run() }()
	}
	for range processes {
		w.config() // a reader never meets half a file
		w.must(<-done)
	}
	secrets, err := w.Secrets("c")
	w.must(err)
	same(t, len(secrets["tally"]), processes*edits)
	same(t, len(w.config().DisabledPacks), processes*edits)
}

// TestEditsMatchAMap makes random edits to randomly laid out files.
func TestEditsMatchAMap(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		comments := 0
		gap := func() string {
			gap := []string{"", " ", "\n  ", "\r\n", "\r", "/* kept, */", " // kept }\n"}[r.IntN(7)]
			comments += strings.Count(gap, "kept")
			return gap
		}
		want := map[string]int{}
		var entries []string
		for i := range r.IntN(4) {
			want[strconv.Itoa(i)] = i
			entries = append(entries, fmt.Sprintf(`%s"%d"%s:%d%s`, gap(), i, []string{"", " "}[r.IntN(2)], i, gap()))
		}
		if len(entries) > 0 && r.IntN(2) == 0 {
			entries = append(entries, "")
		}
		source := gap() + "{" + strings.Join(entries, ",") + gap() + "}" + gap()
		d, err := parseDocument("f", []byte(source))
		for i := 0; i < 6 && err == nil; i++ {
			if key := strconv.Itoa(r.IntN(5)); r.IntN(2) == 0 {
				want[key], err = i, d.set(i, key)
			} else {
				delete(want, key)
				err = d.remove(key)
			}
		}
		got := map[string]int{}
		if err != nil || json.Unmarshal(standard(&d.root), &got) != nil || strings.Count(d.text, "kept") != comments {
			t.Fatalf("%q became %q: %v", source, d.text, err)
		}
		same(t, got, want)
	}
}

func FuzzDocument(f *testing.F) {
	f.Add([]byte(everyKey))
	f.Add([]byte(inUTF16(`{"model": "${A:-~}",}`, binary.BigEndian)))
	f.Fuzz(func(t *testing.T, data []byte) {
		d, err := parseDocument("f", data)
		if err != nil {
			return
		}
		_, _ = new(Files).check(d) // it may refuse, but not panic
		if err := errors.Join(d.remove("model"), d.set("m", "model")); err != nil {
			t.Fatal(err)
		}
		saved, _ := d.bytes()
		if d, err = parseDocument("f", saved); err != nil || literal(find(&d.root, "model")[0]) != "m" {
			t.Fatalf("saved as %q: %v", saved, err)
		}
	})
}
