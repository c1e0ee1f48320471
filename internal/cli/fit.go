package cli

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/data"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

// loadFit sets the sampler to the one that a run of CmdStan used.
func (j *job) loadFit(file io.Reader) error {
	for _, flag := range []string{"scale", "cov", "proposal", "df", "weights", "cap", "leapfrog", "max-depth"} {
		if j.Flags().Changed(flag) {
			return fault.Inputf("the file fixes the whole sampler, so --%s cannot go with it", flag)
		}
	}
	fit, err := data.ReadFit(file)
	if err != nil {
		return err
	}
	if err := checkFit(fit, j.problem.Model); err != nil {
		return err
	}
	s := fittedSampler(fit)
	if asked := j.problem.Sampler.Name; asked != "" && asked != s.Name {
		return fault.Inputf("the run used %s, not %.40q", s.Name, asked)
	}
	if _, err := s.New(j.problem.Model.Dim()); err != nil {
		return err
	}
	j.problem.Sampler = s
	if s.Name == "hmc" && fit.Adapted {
		fmt.Fprintf(j.ErrOrStderr(), "fluidlim: note: Stan keeps the number of leapfrog steps from its last warm-up step, and does not record it; int_time over the step size gives %d\n", s.Leapfrogs)
	}
	if foreignColumns(fit, j.problem.Model) {
		fmt.Fprintf(j.ErrOrStderr(), "fluidlim: note: the fit's columns (%s) do not name the model's parameters, so its metric is matched to them by position\n", shorten(model.ListNames(fit.Columns), 80))
	}
	return nil
}

func checkFit(fit data.Fit, m *model.Model) error {
	if size := max(len(fit.Diagonal), len(fit.Dense)); size != 0 && size != m.Dim() {
		return fault.Inputf("its metric has %s, but the model has %s: was it fitted to another program, or other data?",
			fault.Count(size, "coordinate"), fault.Count(m.Dim(), "unconstrained parameter"))
	}
	if fit.StepSizeJitter != 0 {
		return fault.Inputf("the run drew a new step size for each step (stepsize_jitter = %g), which no sampler here does", fit.StepSizeJitter)
	}
	return nil
}

// foreignColumns reports whether a formula's parameters are other than the fit's first
// columns. Those of a Stan program are in the fit's order, under names of their own.
func foreignColumns(fit data.Fit, m *model.Model) bool {
	plain := strings.NewReplacer("[", ".", "]", "")
	return !m.FromStan() && !slices.EqualFunc(m.Parameters(), fit.Columns[:min(len(fit.Columns), m.Dim())], func(parameter, column string) bool {
		return plain.Replace(parameter) == column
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
