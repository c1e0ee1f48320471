package burnin

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/ensemble"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

// A goal is where a burn-in ends.
type goal struct {
	ensemble.Goal
	model *model.Model
	bulk  *Bulk // nil for a ball
}

func (g goal) holds(at model.Point) bool {
	x := at.Float64s()
	switch {
	case !(g.Distance(x) <= g.Radius):
		return false
	case g.Within == nil:
		return true
	case g.model.IsChain():
		return g.Within(x, math.NaN())
	}
	logDensity, _ := g.model.LogDensity(at)
	return g.Within(x, logDensity)
}

// A Bulk is where a chain spends most of its time: the points of a box at which log π is at least LogDensity.
// The density alone would count the neck of a funnel, and the box alone would count the sides of a ridge.
type Bulk struct {
	Lower []float64 `json:"lower"`
	Upper []float64 `json:"upper"`
	// LogDensity is absent for a user's own chain.
	LogDensity maybe.Number `json:"log_density"`
	// Mass is the share of the draws that lie in it.
	Mass float64 `json:"mass"`
	// Draws come from the stationary law.
	Draws [][]float64 `json:"-"`
}

func (b *Bulk) holds(x []float64, logDensity float64) bool {
	for i := range x {
		if x[i] < b.Lower[i] || x[i] > b.Upper[i] {
			return false
		}
	}
	return !(logDensity < float64(b.LogDensity))
}

func (b *Bulk) goal(m *model.Model) goal {
	centre := floats.AddTo(make([]float64, len(b.Lower)), b.Lower, b.Upper)
	floats.Scale(0.5, centre)
	return goal{ensemble.Goal{Centre: centre, Radius: 1.001 * floats.Distance(centre, b.Upper, 2), Within: b.holds}, m, b}
}

// ErrNoBulk means that no stationary law was found.
var ErrNoBulk = errors.New("no bulk was found")

const (
	bulkChains, bulkDraws = 32, 64 // of each chain
	// The box leaves out this share of the draws in all, and so does the bound on the density.
	bulkOutside = 0.05
	bulkWork    = 3e9
)

// FindBulk samples the target with nuts after a warm-up, whatever the chain's own sampler is.
// A black box with no gradient gets rwm, and a user's own chain is run as it is.
func FindBulk(ctx context.Context, c *chain.Chain) (*Bulk, error) {
	reference, starts, err := referenceFor(ctx, c)
	if err != nil {
		return nil, err
	}
	tile := reference.NewRunner(bulkChains)
	if err := tile.Start(slices.Repeat(starts, bulkChains)[:bulkChains], c.Key("bulk"), 0); err != nil {
		return nil, err
	}
	// Draws are spaced twice as widely each time, until the chains mix and the box holds still.
	var bulk, before *Bulk
	for spacing, steps := int64(1), 0.0; ; spacing *= 2 {
		var draws [][]float64
		var logDensities []float64
		for range bulkDraws {
			if err := tile.Advance(ctx, spacing); errors.Is(err, chain.ErrEscaped) {
				return nil, fault.Inputf("%w: %w", ErrNoBulk, err)
			} else if err != nil {
				return nil, err
			}
			for lane := range bulkChains {
				x := make([]float64, c.Dim())
				tile.Position(lane, x)
				draws, logDensities = append(draws, x), append(logDensities, tile.LogDensity(lane))
			}
		}
		before, bulk, steps = bulk, enclose(draws, logDensities), steps+float64(spacing*bulkDraws)
		spent := max(steps, tile.Trees(0).Leapfrogs) * bulkChains * reference.Cost()
		if steady := before != nil && bulk.resembles(before); steady && (reference.Sampler.Traits().MaxDepth > 0 || mixes(draws)) {
			return bulk, nil
		} else if spent > bulkWork && before != nil {
			if steady && !c.Model.IsChain() { // chains in separate modes never mix
				return bulk, nil
			}
			return nil, fault.Inputf("%w: the draws had not settled after %.0f steps, so there may be no stationary law", ErrNoBulk, steps)
		}
	}
}

func referenceFor(ctx context.Context, c *chain.Chain) (reference *chain.Chain, starts []model.Point, err error) {
	if step := c.Model.Step(); step != nil {
		return c, []model.Point{model.NewPoint(step.Home()...)}, nil
	}
	if reference = c; c.Bulk == nil || c.Sampler.Traits().MaxDepth == 0 {
		settings := sampler.Settings{}
		if c.HasGradient() {
			settings = sampler.Settings{Name: "nuts", MaxDepth: 8}
		}
		step, err := settings.New(c.Dim())
		if err == nil {
			reference, err = c.WithSampler(step)
		}
		if err == nil {
			reference, _, err = reference.WarmedUp(ctx, false)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	if reference.Bulk == nil {
		return nil, nil, fault.Inputf("%w: a warm-up did not settle, so the target may be improper", ErrNoBulk)
	}
	// A chain that is further below the rest than any in the bulk could be was stranded.
	usual := quantile(sortedCopy(reference.Bulk.LogDensities), 0.5)
	for i, end := range reference.Bulk.Ends {
		if reference.Bulk.LogDensities[i] >= usual-20-3*float64(c.Dim()) {
			starts = append(starts, model.NewPoint(end...))
		}
	}
	return reference, starts, nil
}

func columnOf(rows [][]float64, i int) []float64 {
	column := make([]float64, len(rows))
	for k, row := range rows {
		column[k] = row[i]
	}
	return column
}

func enclose(draws [][]float64, logDensities []float64) *Bulk {
	b, dim := &Bulk{Draws: draws, LogDensity: maybe.None()}, len(draws[0])
	if !floats.HasNaN(logDensities) {
		b.LogDensity = maybe.Number(quantile(sortedCopy(logDensities), bulkOutside))
	}
	// In many dimensions the draws cannot show so far a quantile, and a margin stands for it.
	tail := bulkOutside / 2 / float64(min(dim, 5))
	margin := 0.15 * math.Log10(max(float64(dim)/5, 1))
	for i := range dim {
		column := sortedCopy(columnOf(draws, i))
		low, high := quantile(column, tail), quantile(column, 1-tail)
		b.Lower, b.Upper = append(b.Lower, low-margin*(high-low)), append(b.Upper, high+margin*(high-low))
	}
	for k, x := range draws {
		if b.holds(x, logDensities[k]) {
			b.Mass += 1 / float64(len(draws))
		}
	}
	return b
}

// resembles compares the middle halves of the draws, which heavy tails do not disturb. Free diffusion would widen them by √2.
func (b *Bulk) resembles(other *Bulk) bool {
	for i := range b.Lower {
		now, before := sortedCopy(columnOf(b.Draws, i)), sortedCopy(columnOf(other.Draws, i))
		for _, p := range []float64{0.25, 0.75} {
			if math.Abs(quantile(now, p)-quantile(before, p)) > 0.25*(quantile(now, 0.9)-quantile(now, 0.1)) {
				return false
			}
		}
	}
	return true
}

// mixes reports whether each chain's draws cross the median of every coordinate often.
func mixes(draws [][]float64) bool {
	for i := range draws[0] {
		column := columnOf(draws, i)
		sorted := sortedCopy(column)
		// The greater of the two counts serves a lattice, on which many draws equal the median.
		median, above, below := quantile(sorted, 0.5), 0, 0
		for k, x := range column[bulkChains:] {
			if (x > median) != (column[k] > median) {
				above++
			}
			if (x < median) != (column[k] < median) {
				below++
			}
		}
		if max(above, below) < len(draws)/6 && quantile(sorted, 0.05) < quantile(sorted, 0.95) {
			return false
		}
	}
	return true
}
