// Command reins is a coding agent and agent runtime.
package main

import (
	"os"

	"github.com/reins/reins/internal/frontend/cli"
	"github.com/reins/reins/internal/sandbox"
	"github.com/reins/reins/internal/skill/guest"
)

func main() {
	guest.Intercept()
	sandbox.RunIfHelper()
	os.Exit(cli.Main())
}
