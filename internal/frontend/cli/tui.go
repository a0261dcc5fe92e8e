package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/reins/reins/client"
	"github.com/reins/reins/internal/core"
	"github.com/reins/reins/internal/frontend/tui"
)

// addTUI makes the bare command open the terminal UI.
func (a *app) addTUI(root *cobra.Command) {
	var f threadFlags
	f.register(root)
	root.Args, root.ValidArgsFunction = notACommand, a.completeOneShot
	choose := root.Flags().BoolP("resume", "r", false, "choose among earlier threads, searching for PROMPT")
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if slices.Equal(args, []string{"resume"}) && cmd.ArgsLenAtDash() != 0 { // as other agents spell it
			*choose, args = true, nil
		}
		if *choose {
			args = append([]string{"/resume"}, args...)
		}
		return a.runTUI(cmd.Context(), f, args)
	}
}

func (a *app) needTerminal() error {
	if isTerminal(a.stdin) && isTerminal(a.stdout) && os.Getenv("TERM") != "dumb" {
		return nil
	}
	return usageError(errors.New("the terminal UI needs a terminal; in a script or a pipe, use `reins exec PROMPT`"))
}

func (a *app) runTUI(ctx context.Context, f threadFlags, args []string) error {
	if err := a.needTerminal(); err != nil {
		return err
	}
	if isTerminal(a.stderr) {
		held := &heldLog{}
		a.logs = held
		defer func() { fmt.Fprint(a.stderr, held) }()
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	a.options.Resident = true
	c, err := a.open()
	if err != nil {
		return err
	}
	session := client.New(c.Connect())
	opts := a.tuiOptions(f, args, c.Home)
	if opts.ThreadID, err = f.resumed(ctx, session, c.Workspace); err == nil {
		err = tui.Run(ctx, session, opts)
	}
	session.Close()
	stop() // leaving interrupts the turn
	return cmp.Or(exitForTUI(err), c.Close(ctx))
}

func (a *app) tuiOptions(f threadFlags, args []string, home string) tui.Options {
	return tui.Options{
		Input: a.stdin, Output: a.stdout, Environ: a.environ, Home: home, Version: core.Version(),
		Prompt: strings.TrimSpace(strings.Join(args, " ")), Connection: f.connection, Model: f.model, Mode: f.mode, AllowedTools: f.allowedTools,
	}
}

func exitForTUI(err error) error {
	if errors.Is(err, context.Canceled) {
		return &exitError{code: exitInterrupted}
	}
	return err
}

// maxHeldLog bounds the log that waits for the UI to give the terminal back.
const maxHeldLog = 1 << 20

// heldLog keeps log lines from being written over the UI.
type heldLog struct {
	mu    sync.Mutex
	lines bytes.Buffer
}

func (h *heldLog) Write(line []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.lines.Len() < maxHeldLog {
		h.lines.Write(line)
	}
	return len(line), nil
}

func (h *heldLog) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.lines.String()
}
