package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/model"
)

// A job is a command that works on a problem, with the flags that all such commands share.
type job struct {
	*cobra.Command
	problem  fluidlim.Problem
	settings fluidlim.Settings
	json     bool

	modelFlags
	samplerFlags
	progress *progress
	notes    []string

	analyzes bool // it takes a second model, and reads the draws of a fit
	second   *job
}

func newJob(cmd *cobra.Command, work func(context.Context, *job) error) *job {
	j := &job{Command: cmd}
	cmd.Args = func(_ *cobra.Command, args []string) error {
		switch models, _ := j.splitArguments(args); {
		case len(models) > 2 && j.analyzes:
			return fmt.Errorf("expected one model or two, found %d; put a formula or a list in quotes", len(models))
		case len(models) > 1 && !j.analyzes:
			return fmt.Errorf("expected one model, found %.60q and %.60q; put a formula or a list in quotes", models[0], models[1])
		}
		return nil
	}
	cmd.ValidArgsFunction = completeExamples
	cmd.SetFlagErrorFunc(suggestFlag)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		defer j.closeModel()
		if err := j.loadUnlessInterrupted(args); err != nil {
			return err
		}
		j.progress = newProgress(cmd.ErrOrStderr())
		defer j.progress.clear()
		j.settings.Progress = j.progress.report
		return j.explained(work(cmd.Context(), j))
	}
	return j
}

// loadUnlessInterrupted leaves a program's loading behind, since that takes no context. A child process does, and is waited for.
func (j *job) loadUnlessInterrupted(args []string) error {
	if j.wantsExec() {
		return j.load(args)
	}
	done := make(chan error, 1)
	go func() { done <- j.load(args) }()
	select {
	case err := <-done:
		return err
	case <-j.Context().Done():
		return j.Context().Err()
	}
}

// explained adds the line at fault, where a program has no density.
func (j *job) explained(err error) error {
	if m := j.problem.Model; errors.Is(err, chain.ErrNoDensity) && m.FromStan() {
		if culprit := m.Culprit(model.NewPoint(make([]float64, m.Dim())...)); culprit != "" {
			return fmt.Errorf("%w\nWhere every coordinate is 0, %s", err, culprit)
		}
	}
	return err
}

// withSharedFlags adds the shared flags after the command's own, which is their order in the help.
func (j *job) withSharedFlags() *cobra.Command {
	flags := j.Flags()
	flags.SortFlags = false
	j.addModelFlags()
	j.addSamplerFlags()
	flags.BoolVar(&j.json, "json", false, "print one JSON object")
	flags.Uint64Var(&j.settings.Seed, "seed", 0, "fixes every random choice (default 0)")
	flags.Var(&count[int]{&j.settings.Threads}, "threads", "the cores to use (default all)")
	flags.StringVar(&j.settings.Kernels, "kernels", "", "force a kernel set: "+strings.Join(chain.KernelSets(), ", "))
	j.complete("kernels", chain.KernelSets())
	return j.Command
}

func (j *job) complete(flag string, choices []string) {
	cobra.CheckErr(j.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

func suggestFlag(cmd *cobra.Command, err error) error {
	name, unknown := strings.CutPrefix(err.Error(), "unknown flag: ")
	if !unknown {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	return fmt.Errorf("%w%s", err, fault.Suggest(name, names))
}

// splitArguments tells models from the further files that a shell makes of --fit out_*.csv.
func (j *job) splitArguments(args []string) (models, fits []string) {
	for _, arg := range args {
		if j.fits != nil && strings.HasSuffix(arg, ".csv") {
			fits = append(fits, arg)
		} else {
			models = append(models, arg)
		}
	}
	return models, fits
}

func (j *job) note(format string, args ...any) {
	j.notes = append(j.notes, fmt.Sprintf(format, args...))
	fmt.Fprintf(j.ErrOrStderr(), "fluidlim: note: "+format+"\n", args...)
}

func (j *job) load(args []string) (err error) {
	args, fits := j.splitArguments(args)
	if j.fits = append(j.fits, fits...); len(args) == 2 {
		return j.loadPair(args)
	}
	if j.problem.Model, err = j.loadModel(args); err != nil {
		return err
	}
	return j.loadSampler()
}

// show prints a result. Its text opens with what was asked, so that a mistyped parameter shows.
func (j *job) show(header fluidlim.Header, result any, describe func(*page)) error {
	j.progress.clear()
	if err := j.problem.Model.Err(); err != nil {
		return err
	}
	return show(j.OutOrStdout(), j.json, result, func(p *page) {
		p.parameters = header.Parameters
		if p.own = j.problem.Model.IsChain(); p.own {
			p.row("Chain", "%s", shorten(j.title, 70))
			p.row("State", "%s", model.ListNames(header.Parameters))
		} else {
			p.row("Target", "%s", shorten(j.title, 70))
			p.row("Parameters", "%s", model.ListNames(header.Parameters))
			p.row("Sampler", "%s", header.Sampler)
		}
		if header.TrustedReason != nil {
			p.row("Black box", "trusted to radius %g: past that, %s", header.TrustedRadius, *header.TrustedReason)
		}
		p.blank()
		describe(p)
	})
}
