// Package cli is the command line. It reads flags, calls the library and prints results.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/fluidlim/fluidlim"
)

// Exit statuses.
const (
	exitAnswer   = 0
	exitFailure  = 1
	exitBadInput = 2
	exitUnmet    = 3
)

var errUnmet = errors.New("requirement not met")

// Main runs the command in os.Args, and returns its exit status.
func Main() int {
	// A small model's live heap is a few megabytes, which would be collected constantly. This is never touched, so it takes no memory.
	ballast := make([]byte, 12<<20)
	defer runtime.KeepAlive(ballast)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C kills
	return run(ctx, os.Args[1:], os.Stdout, os.Stderr)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	understood := false // the command and its flags
	root := &cobra.Command{
		Use:   "fluidlim",
		Short: "Fluid limits of Markov chains: does a sampler come back from the tails, and how fast?",
		Example: `  fluidlim analyze weibull-mixture
  fluidlim analyze --logpdf='-(1 + x^2 + y^2)^0.25' --scale 2
  fluidlim flow gaussian-mixture --from 1,1`,
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := cmd.ValidateRequiredFlags()
			understood = err == nil
			return err
		},
	}
	root.AddCommand(analyzeCommand(), logpCommand(), driftCommand(), flowCommand(), simulateCommand(), burninCommand(), returnsCommand(), lyapunovCommand(), tvCommand(), examplesCommand(), clientCommand())
	root.AddCommand(plotCommand(), serveCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitAnswer
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "fluidlim: interrupted")
		return exitFailure
	}
	fmt.Fprintln(stderr, "fluidlim:", strings.TrimSpace(err.Error()))
	switch {
	case !understood:
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitBadInput
	case errors.Is(err, fluidlim.ErrInput):
		return exitBadInput
	case errors.Is(err, errUnmet):
		return exitUnmet
	}
	return exitFailure
}

// show prints a result as JSON, or as the text that describe writes.
func show(w io.Writer, asJSON bool, result any, describe func(*page)) error {
	if asJSON {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	var text page
	describe(&text)
	_, err := io.WriteString(w, text.String())
	return err
}
