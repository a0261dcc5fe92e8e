package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// Flags wrap to the terminal, within these bounds.
const minHelpWidth, maxHelpWidth = 80, 110

// helpCommand also knows the controllers, which cobra's own does not.
func (a *app) helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "help [COMMAND]",
		Short:             "Show the help of a command, a namespace or a function",
		Example:           "  reins help exec\n  reins help thread list",
		ValidArgsFunction: completeHelp,
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, rest, err := cmd.Root().Find(args)
			if err != nil || topic.DisableFlagParsing || len(rest) > 0 && (!topic.HasParent() || topic.Name() == "trust") {
				return a.runWords(cmd.Context(), append(args, "--help"))
			}
			return topic.Help()
		},
	}
}

// Synopsis is a command's full name and its arguments.
func Synopsis(cmd *cobra.Command) string {
	return cmd.CommandPath() + strings.TrimPrefix(cmd.Use, cmd.Name())
}

// printUsage is the part of a command's help that follows its description.
func (a *app) printUsage(cmd *cobra.Command) error {
	var parts []string
	section := func(title, body string) {
		if body != "" {
			parts = append(parts, title+":\n"+strings.TrimRight(body, "\n")+"\n")
		}
	}
	usage := "  " + Synopsis(cmd) + " [flags]\n"
	if cmd.HasSubCommands() {
		usage += "  " + cmd.CommandPath() + " COMMAND\n"
	}
	section("Usage", usage)
	section("Examples", cmd.Example)
	for _, group := range cmd.Groups() {
		section(group.Title, listCommands(cmd, group.ID))
	}
	section("Commands", listCommands(cmd, ""))

	width, _, _ := term.GetSize(int(a.stdout.Fd()))
	width = min(max(width, minHelpWidth), maxHelpWidth)
	if help := cmd.Flags().Lookup("help"); help != nil {
		help.Hidden = true
	}
	section("Flags", cmd.LocalFlags().FlagUsagesWrapped(width))
	section("Shared flags", cmd.InheritedFlags().FlagUsagesWrapped(width))
	if cmd.HasSubCommands() {
		parts = append(parts, fmt.Sprintf("Run `%s COMMAND --help` for more.\n", cmd.CommandPath()))
	}
	_, err := fmt.Fprint(cmd.OutOrStderr(), strings.Join(parts, "\n"))
	return err
}

func listCommands(parent *cobra.Command, group string) string {
	var list strings.Builder
	for _, cmd := range parent.Commands() {
		if cmd.GroupID == group && !cmd.Hidden && cmd.Short != "" {
			fmt.Fprintf(&list, "  %-*s %s\n", cmd.NamePadding(), cmd.Name(), cmd.Short)
		}
	}
	return list.String()
}
