package ensemble

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/moments"
	"github.com/fluidlim/fluidlim/maybe"
)

// A Summary describes where the chains ended. A standard error is absent for a single chain.
type Summary struct {
	Mean           []float64      `json:"mean"`
	MeanStdErr     []maybe.Number `json:"mean_stderr"`
	MeanNorm       float64        `json:"mean_norm"`
	MeanNormStdErr maybe.Number   `json:"mean_norm_stderr"`
	// Displacement is the mean of end − start. Far out it keeps the digits that Mean cannot.
	Displacement       []float64      `json:"displacement"`
	DisplacementStdErr []maybe.Number `json:"displacement_stderr"`
	// Acceptance is the share of chains that moved at the last step.
	Acceptance float64 `json:"acceptance"`
	// Arithmetic is the costliest that a chain was using at the end.
	Arithmetic string `json:"arithmetic"`
}

// Trees describes the steps of nuts, as means over every step of every chain.
// The standard errors come from the spread between chains.
type Trees struct {
	Depth           float64      `json:"depth"`
	DepthStdErr     maybe.Number `json:"depth_stderr"`
	Leapfrogs       float64      `json:"leapfrogs"`
	LeapfrogsStdErr maybe.Number `json:"leapfrogs_stderr"`
	// Acceptance is Stan's accept_stat__.
	Acceptance       float64      `json:"acceptance"`
	AcceptanceStdErr maybe.Number `json:"acceptance_stderr"`
	// Divergent is the share of steps whose energy rose by more than 1000.
	Divergent       float64      `json:"divergent"`
	DivergentStdErr maybe.Number `json:"divergent_stderr"`
}

// A Tally accumulates outcomes.
type Tally struct {
	position, displacement, norm, trees moments.Vector
	moved                               int
	arithmetic                          chain.Arithmetic
	gaps                                []float64
}

// Add counts one outcome.
func (t *Tally) Add(o Outcome) {
	t.position.Add(o.Position...)
	t.displacement.Add(o.Displacement...)
	t.norm.Add(floats.Norm(o.Position, 2))
	t.arithmetic = max(t.arithmetic, o.Arithmetic)
	if s := o.Trees; s.Steps > 0 {
		t.trees.Add(s.Depth/s.Steps, s.Leapfrogs/s.Steps, s.Acceptance/s.Steps, s.Divergent/s.Steps)
	}
	if o.Moved {
		t.moved++
	}
	if !math.IsNaN(o.Gap) {
		t.gaps = append(t.gaps, o.Gap)
	}
}

// Summary returns the means, with lengths in the given unit.
func (t *Tally) Summary(unit float64) Summary {
	rescale := func(x []float64) []float64 {
		for i := range x {
			x[i] /= unit
		}
		return x
	}
	return Summary{
		Mean: rescale(t.position.Mean()), MeanStdErr: maybe.Numbers(rescale(t.position.StdErr())),
		MeanNorm: t.norm.Mean()[0] / unit, MeanNormStdErr: maybe.Number(t.norm.StdErr()[0] / unit),
		Displacement: rescale(t.displacement.Mean()), DisplacementStdErr: maybe.Numbers(rescale(t.displacement.StdErr())),
		Acceptance: float64(t.moved) / float64(t.norm.Count()), Arithmetic: t.arithmetic.String(),
	}
}

// Trees returns the means for nuts, or nil if no chain took a step of it.
func (t *Tally) Trees() *Trees {
	if t.trees.Count() == 0 {
		return nil
	}
	mean, stdErr := t.trees.Mean(), maybe.Numbers(t.trees.StdErr())
	return &Trees{mean[0], stdErr[0], mean[1], stdErr[1], mean[2], stdErr[2], mean[3], stdErr[3]}
}

// MedianGap returns the median of the gaps and its standard error, or NaN without references.
func (t *Tally) MedianGap() (median, stdErr float64) {
	n := len(t.gaps)
	if n == 0 {
		return math.NaN(), math.NaN()
	}
	slices.Sort(t.gaps)
	median = (t.gaps[(n-1)/2] + t.gaps[n/2]) / 2
	if n < 4 {
		return median, math.NaN()
	}
	// The rank of the true median has standard deviation √n/2.
	spread := int(math.Round(math.Sqrt(float64(n)) / 2))
	return median, (t.gaps[(n-1)/2+spread] - t.gaps[n/2-spread]) / 2
}
