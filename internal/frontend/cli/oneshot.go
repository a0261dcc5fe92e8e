package cli

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reins/reins/internal/frontend/repl"
)

// addOneShots adds the commands that call a controller. Only an open core
// knows the namespaces, so it adds just the one that args name.
func (a *app) addOneShots(root *cobra.Command, args []string) {
	root.AddCommand(
		a.oneShot("call", "Call a method by its RPC name: call --method M [--params JSON]"),
		a.oneShot("namespaces", "List the controllers; run one as: reins NAMESPACE FUNCTION --flag value"),
		a.oneShot("schema", "Print the controllers' schemas"),
	)
	root.ValidArgsFunction = a.completeOneShot
	if len(args) > 1 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd) {
		args = args[1 : len(args)-1] // the last is still being typed
	}
	parent, rest, _ := root.Find(args)
	words := leadingWords(rest, root.PersistentFlags())
	switch {
	case len(words) == 0:
	case parent == root && a.isOneShot(words), parent.Name() == "trust":
		parent.AddCommand(a.oneShot(words[0], ""))
	}
}

// isOneShot tells a call from a prompt, which is one argument, and from a command that cobra adds late.
func (a *app) isOneShot(words []string) bool {
	if words[0] == "" || words[0] == "help" || words[0] == "completion" || strings.ContainsFunc(words[0], unicode.IsSpace) {
		return false
	}
	if len(words) > 1 {
		return true
	}
	known := a.candidates(context.Background(), nil, "")
	return known == nil || slices.ContainsFunc(known, func(c repl.Candidate) bool { return c.Word == words[0] })
}

// leadingWords returns the arguments before the first flag that is not a shared one.
func leadingWords(args []string, shared *pflag.FlagSet) []string {
	args, _ = cutShared(args, shared)
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") }); i >= 0 {
		return args[:i]
	}
	return args
}

// cutShared separates the shared flags from a controller's. Every flag of either kind takes a value.
func cutShared(args []string, shared *pflag.FlagSet) (rest, cut []string) {
	for len(args) > 0 {
		flag, isFlag := strings.CutPrefix(args[0], "--")
		name, _, joined := strings.Cut(flag, "=")
		n := 1
		if isFlag && !joined {
			n = min(2, len(args))
		}
		if isFlag && shared.Lookup(name) != nil {
			cut = append(cut, args[:n]...)
		} else {
			rest = append(rest, args[:n]...)
		}
		args = args[n:]
	}
	return rest, cut
}

// oneShot returns a command that hands its words to the shell, which parses them by the schema.
func (a *app) oneShot(name, short string) *cobra.Command {
	return &cobra.Command{
		Use:                name,
		Short:              short,
		DisableFlagParsing: true,
		ValidArgsFunction:  a.completeOneShot,
		RunE: func(cmd *cobra.Command, args []string) error {
			words, err := shellWords(cmd, args)
			if err != nil {
				return usageError(err)
			}
			return a.runScript(cmd.Context(), func(s *repl.Shell, ctx context.Context) error { return s.Run(ctx, words) })
		},
	}
}

// shellWords applies the shared flags, and returns the rest of the command line.
func shellWords(cmd *cobra.Command, args []string) ([]string, error) {
	shared := cmd.Root().PersistentFlags()
	args, cut := cutShared(args, shared)
	return append(strings.Fields(cmd.CommandPath())[1:], args...), shared.Parse(cut)
}

func (a *app) completeOneShot(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	words, err := shellWords(cmd, args)
	if err != nil { // the value of a shared flag is being typed
		return nil, cobra.ShellCompDirectiveDefault
	}
	var completions []cobra.Completion
	for _, c := range a.candidates(cmd.Context(), words, prefix) {
		if static, _, _ := cmd.Find([]string{c.Word}); static == cmd {
			completions = append(completions, cobra.CompletionWithDesc(c.Word, c.Help))
		}
	}
	return completions, cobra.ShellCompDirectiveNoFileComp
}

// candidates asks a core what could follow words. One that cannot open offers
// nothing, and the command that is then run will say why.
func (a *app) candidates(ctx context.Context, words []string, prefix string) (found []repl.Candidate) {
	quiet := &app{stdin: a.stdin, stdout: a.stdout, stderr: a.stderr, environ: a.environ, options: a.options, quiet: true}
	_ = quiet.withShell(ctx, func(s *repl.Shell) error {
		if len(words) == 0 {
			words = []string{"schema"} // which takes just the namespaces
		}
		found = s.Complete(ctx, words, prefix)
		return nil
	})
	return found
}
