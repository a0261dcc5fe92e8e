// Package cli is the command line. It parses flags, starts a core or a server,
// and hands a client to the front end that was asked for.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins/client"
	"github.com/reins/reins/internal/core"
	"github.com/reins/reins/internal/text"
)

// The exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitUnreachable = 75
	exitInterrupted = 130
)

// maxEchoRunes bounds what a hint repeats of the command line.
const maxEchoRunes = 500

// Main runs the command line and returns the exit code.
func Main() int {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, environ: os.Environ()}
	root := a.rootCommand()
	a.addOneShots(root, os.Args[1:])
	cmd, err := root.ExecuteContextC(context.Background())
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[*exitError](err)
	if !ok {
		exit = &exitError{exitFailed, err}
	}
	if exit.err != nil {
		printError(a.stderr, exit.err)
	}
	if exit.code == exitUsage && exit.err != nil {
		fmt.Fprintf(a.stderr, "hint: run `%s --help`\n", cmd.CommandPath())
	}
	if words := leadingWords(os.Args[1:], root.PersistentFlags()); len(words) > 1 && errors.As(err, new(strayWords)) {
		prompt := strings.ReplaceAll(text.Line(strings.Join(words, " "), maxEchoRunes), "'", `'\''`)
		fmt.Fprintf(a.stderr, "hint: if that was a prompt, put it in quotes: reins '%s'\n", prompt)
	}
	return exit.code
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "reins",
		Short:         "A coding agent and agent runtime",
		Version:       core.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	a.addTUI(root)
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError(err) })
	a.coreFlags(root.PersistentFlags())
	root.AddCommand(
		a.execCommand(),
		a.protoCommand(),
		a.acpCommand(),
		a.commandCommand(),
		a.serveCommand(),
		a.webCommand(),
		a.demoCommand(),
		a.replCommand(),
		a.trustCommand(),
		a.undoCommand(),
		a.redoCommand(),
		a.packCommand(),
		a.skillsCommand(),
		a.replayCommand(),
		a.doctorCommand(),
	)
	return root
}

// exitError ends the program with a code. With no err, all has been said already.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string { return fmt.Sprintf("exit %d: %v", e.code, e.err) }

func usageError(err error) error { return &exitError{exitUsage, err} }

// strayWords marks a usage error that may be a prompt without its quotes, as in: reins run the tests.
type strayWords struct{ error }

func (s strayWords) Unwrap() error { return s.error }

// usageArgs makes a failed check of the arguments a usage error.
func usageArgs(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch err := check(cmd, args); {
		case err == nil:
			return nil
		case len(args) > 0 && cmd.HasParent():
			return strayWords{usageError(err)}
		default:
			return usageError(err)
		}
	}
}

func printError(w io.Writer, err error) {
	fmt.Fprintln(w, "error:", text.Safe(err.Error()))
	if failure, ok := errors.AsType[*client.Error](err); ok && failure.Hint != "" {
		fmt.Fprintln(w, "hint:", text.Safe(failure.Hint))
	}
}
