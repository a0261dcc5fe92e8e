package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

// skillsCommand is the one-shot form of the skills controllers, with a positional form of new.
func (a *app) skillsCommand() *cobra.Command {
	var dir string
	create := &cobra.Command{
		Use: "new ID", Short: "Write a TypeScript skill, ready to run", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var made struct{ Dir string }
			if err := a.callAsking(cmd.Context(), "skills/new", map[string]string{"skill_id": args[0], "dir": dir}, &made, false); err != nil {
				return err
			}
			fmt.Fprintf(a.stdout, "Wrote %s\nNext: reins repl --eval 'skill start %s; skill call %[2]s greet'\n", printable(made.Dir), args[0])
			return nil
		},
	}
	create.Flags().StringVar(&dir, "dir", "", "make it in `DIR`, such as .reins/skills (default skills in the home)")
	group := a.oneShot("skills", "List, set up and write JavaScript skills")
	group.AddCommand(create)
	return group
}
