package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/rogpeppe/go-internal/txtar"
)

// agent is a program under test. Each runs with its own prompt and tools, asks
// no approval, and adds no sandbox to the one that it is put in.
type agent struct {
	name string
	// argv is followed by the prompt.
	argv, environ []string
	// settings gives the files of its home.
	settings func(endpoint) []txtar.File
}

// endpoint is what an agent is told of the model.
type endpoint struct {
	url, model        string
	window, maxOutput int
}

type object = map[string]any

func reins(program string) agent {
	return agent{
		name:    "reins",
		argv:    []string{program, "exec", "--approval", "bypass", "--"},
		environ: []string{"REINS_LOCAL_AI_ENABLED=false"},
		settings: func(e endpoint) []txtar.File {
			return []txtar.File{jsonFile(".reins/config.json", object{"connection": "eval", "connections": object{"eval": object{
				"driver":   "openai-compat",
				"settings": object{"baseUrl": e.url, "model": e.model, "contextWindow": e.window, "maxOutput": e.maxOutput},
			}}})}
		},
	}
}

func pi(program string) agent {
	return agent{
		name:    "pi",
		argv:    []string{program, "-p"},
		environ: []string{"PI_OFFLINE=1", "PI_SKIP_VERSION_CHECK=1", "PI_TELEMETRY=0"},
		settings: func(e endpoint) []txtar.File {
			return []txtar.File{
				jsonFile(".pi/agent/models.json", object{"providers": object{"eval": object{
					"baseUrl": e.url, "api": "openai-completions", "apiKey": "none",
					"models": []object{{"id": e.model, "contextWindow": e.window, "maxTokens": e.maxOutput}},
				}}}),
				jsonFile(".pi/agent/settings.json", object{
					"defaultProvider": "eval", "defaultModel": e.model, "enableInstallTelemetry": false,
					// Its defaults would take all of a small window.
					"compaction": object{"reserveTokens": min(16384, e.window/4), "keepRecentTokens": min(20000, e.window/4)},
				}),
			}
		},
	}
}

func jsonFile(name string, value object) txtar.File {
	data, _ := json.Marshal(value) // it holds only strings, numbers and booleans
	return txtar.File{Name: name, Data: data}
}

// findAgents puts reins in bin, since the checkout is hidden from it, and adds pi if that is asked for.
func findAgents(ctx context.Context, o options, bin string, progress io.Writer) ([]agent, error) {
	program := filepath.Join(bin, "reins")
	agents := []agent{reins(program)}
	if o.pi != "" {
		path, err := exec.LookPath(o.pi)
		if err == nil {
			path, err = filepath.Abs(path)
		}
		if err != nil {
			return nil, fmt.Errorf("-pi: %w", err)
		}
		if o.piOnly {
			return []agent{pi(path)}, nil
		}
		agents = append(agents, pi(path))
	}
	if o.reins != "" {
		data, err := os.ReadFile(o.reins)
		if err != nil {
			return nil, fmt.Errorf("-reins: %w", err)
		}
		return agents, os.WriteFile(program, data, 0o755)
	}
	fmt.Fprintln(progress, "Building reins")
	build := exec.CommandContext(ctx, "go", "build", "-o", program, "github.com/reins/reins/cmd/reins")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build reins: %w\n%s", err, out)
	}
	return agents, nil
}
