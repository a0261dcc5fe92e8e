//go:build unix

// Command bench times the built binary against a scripted model on loopback,
// beside the least that the same work can cost. Run it from the repository's
// root, on a quiet machine: go run ./bench
package main

import (
	"flag"
	"fmt"
	"log"
	"slices"
	"strings"
	"time"
)

func main() {
	runs := flag.Int("runs", 21, "timed runs of each command, after one to warm up")
	flag.Parse()
	if err := report(*runs, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

// work is one row of the report.
type work struct {
	name       string
	reins      []string
	floorName  string
	floor      []string
	wantOutput string
	// per divides the times, for a cost per call.
	per int
}

const shellCalls = 50

func works(r *rig) []work {
	curl := func(prompt string) []string {
		body := `{"messages":[{"role":"user","content":"` + prompt + `"}],"tools":[{"type":"function","function":{"name":"x"}}]}`
		return []string{"curl", "-sSN", "-d", body, r.modelURL + "/chat/completions"}
	}
	bare := []string{"bash", "-c", fmt.Sprintf(`for ((i = 0; i < %d; i++)); do bash -c "echo hi $i"; done`, shellCalls)}
	return []work{
		{"One-word turn", []string{"exec", "BENCH_ONE"}, "curl", curl("BENCH_ONE"), "pong", 1},
		{"Shell call, no sandbox", []string{"exec", "--approval", "bypass", "--sandbox", "off", "BENCH_TOOLS"}, "bash -c", bare, "hi 50", shellCalls},
		{"Shell call, sandboxed", []string{"exec", "--approval", "bypass", "--sandbox", "on", "BENCH_TOOLS"}, "bash -c", bare, "hi 50", shellCalls},
		{"20,000 stored deltas", []string{"exec", "BENCH_STREAM"}, "curl", curl("BENCH_STREAM"), "end.", 1},
		{"One REPL command", []string{"repl", "--eval", "health snapshot"}, "reins --version", []string{r.binary, "--version"}, "uptime_secs", 1},
	}
}

// report prints a Markdown table of the works whose names hold one of the words, or of all.
func report(runs int, words []string) error {
	r, err := newRig()
	if err != nil {
		return err
	}
	defer r.close()
	fmt.Println("| Work | reins | Floor | Ratio | Peak RSS |\n|---|---|---|---|---|")
	for _, w := range works(r) {
		if len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(w.name, word) }) {
			continue
		}
		var ours, floors []time.Duration
		var peak int64
		for range runs + 1 { // taking turns spreads the machine's noise over both
			got, err := r.run(append([]string{r.binary}, w.reins...), w.wantOutput)
			if err != nil {
				return err
			}
			floor, err := r.run(w.floor, "")
			if err != nil {
				return err
			}
			ours, floors, peak = append(ours, got.wall), append(floors, floor.wall), max(peak, got.rss)
		}
		a, b := median(ours[1:])/float64(w.per), median(floors[1:])/float64(w.per)
		fmt.Printf("| %s | %.1f ms | %.1f ms (`%s`) | %.2f | %.1f MiB |\n", w.name, a, b, w.floorName, a/b, float64(peak)/(1<<20))
	}
	return nil
}

// median returns the middle time in milliseconds.
func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}
