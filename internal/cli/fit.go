package cli

import (
	"cmp"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/data"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
	"github.com/fluidlim/fluidlim/stability"
)

// loadFits sets the sampler to that of the first chain of a run of CmdStan, and pools the draws of all.
func (j *job) loadFits() error {
	for _, flag := range []string{"scale", "cov", "proposal", "df", "weights", "cap", "leapfrog", "max-depth"} {
		if j.Flags().Changed(flag) {
			return fault.Inputf("--fit: the file fixes the whole sampler, so --%s cannot go with it", flag)
		}
	}
	var quantities model.Quantities
	if j.analyzes {
		quantities = j.problem.Model.Quantities()
	}
	run := &stability.Run{Values: map[string][]float64{}}
	var first data.Fit
	for i, path := range j.fits {
		err := readFile("fit", path, func(file io.Reader) error {
			fit, err := data.ReadFit(file, quantities.Names...)
			if err = cmp.Or(err, checkFit(fit, j.problem.Model)); err != nil {
				return err
			}
			for name, values := range fit.Draws.Values {
				run.Values[name] = append(run.Values[name], values...)
			}
			switch run.Divergent = append(run.Divergent, fit.Draws.Divergent...); {
			case i == 0:
				first = fit
				return j.useSampler(fit)
			case slices.Contains(j.fits[:i], path):
				return fault.Inputf("it is given twice")
			case !slices.Equal(fit.Columns, first.Columns):
				return fault.Inputf("its columns are not those of %s, so the two are not chains of one run", j.fits[0])
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if len(j.fits) > 1 {
		j.note("each chain has a step size and a metric of its own; those of %s are used", j.fits[0])
	}
	maps.DeleteFunc(run.Values, func(_ string, values []float64) bool { return len(values) == 0 || len(values) != len(run.Divergent) })
	missing := slices.DeleteFunc(slices.Clone(quantities.Names), func(name string) bool { return run.Values[name] != nil })
	if j.problem.Run = run; len(missing) > 0 {
		j.note("the fit has no finite draws of %s, so it cannot say how near they came to a finding", shorten(model.ListNames(missing), 80))
	}
	return nil
}

func (j *job) useSampler(fit data.Fit) error {
	s := fittedSampler(fit)
	if asked := j.problem.Sampler.Name; asked != "" && asked != s.Name {
		return fault.Inputf("the run used %s, not %.40q", s.Name, asked)
	}
	if _, err := s.New(j.problem.Model.Dim()); err != nil {
		return err
	}
	j.problem.Sampler = s
	if s.Name == "hmc" && fit.Adapted {
		j.note("Stan keeps the number of leapfrog steps from its last warm-up step, and does not record it; int_time over the step size gives %d", s.Leapfrogs)
	}
	if foreignColumns(fit, j.problem.Model) {
		j.note("the fit's columns (%s) do not name the model's parameters, so its metric is matched to them by position", shorten(model.ListNames(fit.Columns), 80))
	}
	return nil
}

func checkFit(fit data.Fit, m *model.Model) error {
	if size := max(len(fit.Diagonal), len(fit.Dense)); size != 0 && size != m.Dim() {
		return fault.Inputf("its metric has %s, but the model has %s: was it fitted to another program, or other data?",
			fault.Count(size, "coordinate"), fault.Count(m.Dim(), "unconstrained parameter"))
	}
	if m.FromStan() {
		columns := map[string]bool{}
		for _, column := range fit.Columns {
			columns[column] = true
		}
		for _, name := range m.Quantities().Names {
			if !columns[data.ColumnName(name)] && !strings.Contains(name, ".") { // a tuple's members are named otherwise
				return fault.Inputf("it has no column for the parameter %s: was it fitted to another program, or other data?", name)
			}
		}
	}
	if fit.StepSizeJitter != 0 {
		return fault.Inputf("the run drew a new step size for each step (stepsize_jitter = %g), which no sampler here does", fit.StepSizeJitter)
	}
	return nil
}

// foreignColumns reports whether a formula's parameters are other than the fit's first
// columns. Those of a Stan program are in the fit's order, under names of their own.
func foreignColumns(fit data.Fit, m *model.Model) bool {
	return !m.FromStan() && !slices.EqualFunc(m.Parameters(), fit.Columns[:min(len(fit.Columns), m.Dim())], func(parameter, column string) bool {
		return data.ColumnName(parameter) == column
	})
}

// fittedSampler folds the inverse metric M⁻¹ into the scale L, so that LL' = ε²M⁻¹.
func fittedSampler(fit data.Fit) sampler.Settings {
	s := sampler.Settings{Name: "nuts", MaxDepth: fit.MaxDepth, Scale: []float64{fit.StepSize}, Covariance: fit.Dense}
	if fit.Engine == "static" { // Stan rounds the number of steps down
		s.Name, s.MaxDepth, s.Leapfrogs = "hmc", 0, int(min(max(fit.IntegrationTime/fit.StepSize, 1), math.MaxInt32))
	}
	if fit.Diagonal != nil {
		s.Scale = make([]float64, len(fit.Diagonal))
		for i, variance := range fit.Diagonal {
			s.Scale[i] = fit.StepSize * math.Sqrt(variance)
		}
	}
	return s
}
