// Command reins is a coding agent and agent runtime.
package main

import (
	"os"

	"github.com/reins/reins/internal/frontend/cli"
	"github.com/reins/reins/internal/sandbox"
)

func main() {
	sandbox.RunIfHelper()
	os.Exit(cli.Main())
}
