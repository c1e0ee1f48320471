// Fluidlim finds the fluid limits of Markov chains. Run it with --help.
package main

import (
	"os"

	"github.com/fluidlim/fluidlim/internal/cli"
)

func main() { os.Exit(cli.Main()) }
