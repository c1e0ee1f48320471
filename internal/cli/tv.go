package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/distance"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/stability"
)

func tvCommand() *cobra.Command {
	var decay fluidlim.Decay
	j := newJob(&cobra.Command{
		Use:   "tv [MODEL] --from X --steps N,N,...",
		Short: "Measure the distance to the stationary law after so many steps",
		Example: `  fluidlim tv wedge --from 10,10 --steps 25,50,100
  fluidlim tv --logpdf='-dot_self(x)/2' --dim 10 --sampler mala --scale 0.8 --from x=5 --steps 10,20,40`,
	}, func(ctx context.Context, j *job) (err error) {
		if decay.From, err = j.point("from"); err != nil {
			return err
		}
		var result fluidlim.Distances
		err = j.withTable([]string{"steps", "tv", "error"}, func(out *csvFile) (err error) {
			result, err = fluidlim.TV(ctx, j.problem, decay, j.settings)
			for i := 0; i < len(result.Steps) && err == nil; i++ {
				err = out.write("", float64(result.Steps[i]), float64(result.TV[i]), float64(result.Error[i]))
			}
			return err
		})
		if err != nil {
			return err
		}
		return j.show(result.Header, result, func(p *page) { describeDistances(p, result) })
	})
	j.addDecayFlags(&decay)
	j.Flags().String("out", "", "write a row for each number of steps to this CSV `file`")
	return j.withSharedFlags()
}

func (j *job) addDecayFlags(decay *fluidlim.Decay) {
	flags := j.Flags()
	flags.String("from", "", "the `point` to start from")
	flags.Var(&counts{&decay.Steps}, "steps", "the numbers of steps, with commas between them")
	flags.Var(&formulaText{&decay.Weight}, "weight", "f ≥ 0 in the parameters, for the f-norm")
	flags.StringVar(&decay.Method, "method", "", "`grid` or coupling (default: the grid wherever it resolves the chain)")
	j.complete("method", []string{distance.Grid, distance.Coupling})
	cobra.CheckErr(j.MarkFlagRequired("from"))
	cobra.CheckErr(j.MarkFlagRequired("steps"))
}

// counts is a flag for a list of positive whole numbers.
type counts struct{ values *[]int64 }

func (c *counts) Type() string   { return "counts" }
func (c *counts) String() string { return strings.Trim(fmt.Sprint(*c.values), "[]") }

func (c *counts) Set(text string) error {
	for field := range strings.SplitSeq(text, ",") {
		var n int64
		if err := (&count[int64]{&n}).Set(strings.TrimSpace(field)); err != nil {
			return fmt.Errorf("%.20q: %w", field, err)
		}
		*c.values = append(*c.values, n)
	}
	return nil
}

// A formulaText is a flag for a formula. The library would read an empty one as "none".
type formulaText struct{ value *string }

func (f *formulaText) Type() string   { return "formula" }
func (f *formulaText) String() string { return *f.value }

func (f *formulaText) Set(text string) error {
	if *f.value = text; strings.TrimSpace(text) == "" {
		return fault.Inputf("the formula is empty")
	}
	return nil
}

func describeDistances(p *page, r fluidlim.Distances) {
	p.row("From", "%s", model.FormatVector(r.From))
	name := "the distance in total variation"
	if r.Weight != nil {
		name = "the distance in the f-norm, for f = " + shorten(*r.Weight, 40)
	}
	switch r.Method {
	case distance.None:
		p.row("Distance", "not known")
	case distance.Coupling:
		p.row("Bound", "an upper bound on %s; ± is a standard error", name)
	default:
		p.row("Distance", "%s; ± is an estimate of the grid's error", name)
	}
	for i := 0; i < len(r.Steps) && r.Method != distance.None; i++ {
		p.row("", "n = %-8d %s%.4g ± %.1g", r.Steps[i], map[bool]string{true: "≤ "}[r.Bound], r.TV[i], r.Error[i])
	}
	if rate := r.Predicted; rate.Kind != stability.RateUnknown {
		atLeast := map[bool]string{true: " or faster"}[rate.Kind == stability.RatePower]
		p.row("Predicted", "%s%s, in total variation for large n", decayFormula(rate.Kind, float64(rate.Exponent), "c"), atLeast)
	}
	if f := r.Fitted; f != nil {
		p.row("Fitted", "%s, ± %.1g, from n = %d to %d", decayFormula(f.Kind, f.Exponent, fmt.Sprintf("%.3g", f.Exponent)), f.Error, f.Steps[0], f.Steps[len(f.Steps)-1])
	}
	if g := r.Grid; g != nil && g.Grids == 1 {
		p.row("Method", "powers of the kernel on the %s that the chain reaches", fault.Count(g.Nodes, "state"))
	} else if g != nil {
		p.row("Method", "powers of the kernel on %d grids; the finest has %s, spaced by %s", g.Grids, fault.Count(g.Nodes, "node"), model.FormatVector(g.Spacing))
	} else if c := r.Coupling; c != nil {
		p.row("Method", "%d pairs of coupled chains at a lag of %d; the last met at step %d, and they show nothing below %.2g", c.Pairs, c.Lag, c.Longest, c.Floor)
	}
	p.rows("Note", r.Notes...)
}

func decayFormula(kind string, exponent float64, speed string) string {
	switch kind {
	case stability.RateGeometric:
		return fmt.Sprintf("exp(-%s·n)", speed)
	case stability.RateStretched:
		return fmt.Sprintf("exp(-c·n^%.3g)", exponent)
	}
	return fmt.Sprintf("n^-%.3g", exponent)
}
