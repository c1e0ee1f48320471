package cli

import (
	"io"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fluidlim/fluidlim/clients"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/model"
)

// execFlags name a command that serves the log density.
type execFlags struct {
	command string
	seconds float64
}

func (j *job) addExecFlags() {
	j.seconds = model.DefaultTimeout.Seconds()
	j.Flags().StringVar(&j.command, "exec", "", "a shell `command` that serves the log density; see 'fluidlim client'")
	j.Flags().Var(&positive{&j.seconds}, "exec-timeout", "the seconds that it may take to start, and over each batch of points")
}

func (j *job) wantsExec() bool { return j.Flags().Changed("exec") || j.Flags().Changed("exec-timeout") }

func (j *job) loadExec(args []string) (*model.Model, error) {
	if !j.Flags().Changed("exec") {
		return nil, fault.Inputf("--exec-timeout goes with --exec")
	}
	if len(args) > 0 {
		return nil, fault.Inputf("give the model %.40q or --exec, not both; a command with spaces needs quotes", args[0])
	}
	for _, flag := range []string{"logpdf", "pdf", "set", "dim", "data"} {
		if j.Flags().Changed(flag) {
			return nil, fault.Inputf("--%s does not go with --exec: the command gives the whole model", flag)
		}
	}
	const forever = 1e9 // seconds that a Duration holds
	timeout := time.Duration(math.Ceil(min(j.seconds, forever) * float64(time.Second)))
	m, stop, err := model.Exec{Command: j.command, Timeout: timeout}.Start(j.Context())
	if err != nil {
		return nil, err
	}
	j.title, j.release = j.command, func() {
		if messages := stop(); messages != "" && j.Context().Err() == nil {
			j.note("%s", messages)
		}
	}
	return m, nil
}

func clientCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "client (python | pymc | r)",
		Short: "Print the code that serves a density from Python, PyMC or R to --exec",
		Long: `Print the code that serves a density from Python, PyMC or R to --exec.
Save it beside your model: its first lines say how to use it. Python and PyMC share one file.`,
		Example:   "  fluidlim client python > fluidlim.py\n  fluidlim client r > fluidlim.R",
		ValidArgs: []string{"python", "pymc", "r"},
		RunE: func(cmd *cobra.Command, args []string) error {
			language := strings.Join(args, " ")
			source, ok := map[string]string{"python": clients.Python, "pymc": clients.Python, "r": clients.R}[strings.ToLower(language)]
			if !ok {
				return fault.Inputf("name a client: python, pymc or r%s", fault.Suggest(language, cmd.ValidArgs))
			}
			_, err := io.WriteString(cmd.OutOrStdout(), source)
			return err
		},
	}
}
