package stability

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/burst"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/tail"
)

func (t *terrain) improper(direction []float64, evidence string) Finding {
	return Finding{
		Kind: Improper, Serious: true, Where: "where " + t.describe(direction), Direction: direction, Evidence: evidence,
		Remedy: fmt.Sprintf("nothing in the model holds %s in this direction: add a proper prior, or a constraint that removes it", t.namesOf(direction)),
	}
}

// exponentSlack allows for the error of a tail exponent. A tail of exponent 2 has no variance.
const exponentSlack = 0.06

func (q *inquiry) findHeavyTails(context.Context) error {
	tails := q.Tails(q.quantities.At)
	if len(tails) == 0 || q.Result.Proper == nil {
		return nil
	}
	heaviest := tails[0]
	f := Finding{Kind: HeavyTail, Serious: heaviest.Exponent < 2+exponentSlack, Direction: heaviest.Ridge.Direction()}
	var names []string
	for _, t := range tails {
		if f.Tails = append(f.Tails, Tail{Name: q.quantities.Names[t.Index], Exponent: t.Exponent}); t.Exponent < heaviest.Exponent*1.05 {
			names = append(names, q.quantities.Names[t.Index])
		}
	}
	f.Where = "in " + model.ListNames(names)
	moments := fmt.Sprintf("only moments below the order %.3g exist", heaviest.Exponent)
	switch {
	case heaviest.Exponent < 1+exponentSlack:
		moments = "there is no mean, and no variance"
	case f.Serious:
		moments = "there is a mean, but no variance"
	}
	f.Evidence = fmt.Sprintf("the mass beyond t falls like t^-%.3g, so %s", heaviest.Exponent, moments)
	if f.Remedy = "none is needed for means and variances"; f.Serious {
		f.Remedy = fmt.Sprintf("report quantiles, since averages will not settle, or give %s a prior with lighter tails, such as a normal", names[0])
	}
	q.add(f)
	return nil
}

const (
	// A chain that is to cross between modes gets so many steps, within so much work.
	crossingSteps, crossingWork = 5000, 3e9
	crossingChains              = 16
)

// findModes looks for a second mode that holds some mass, and that the chain does not reach from the first.
func (q *inquiry) findModes(ctx context.Context) error {
	starts := q.boxStarts(8)
	if q.reference != nil {
		starts = append(starts, q.reference.Bulk.Ends...)
	}
	for _, r := range q.Ridges[:min(len(q.Ridges), 8)] {
		starts = append(starts, r.Sections[0].Point)
	}
	if q.chain.Dim() > 40 {
		starts = starts[len(starts)/4 : len(starts)/2]
	}
	modes, err := q.Modes(ctx, starts)
	if err != nil || len(modes) < 2 {
		return err
	}
	// A light mode matters too, if Stan's starts settle in it.
	modes = slices.DeleteFunc(modes, func(m tail.Mode) bool { return m.Share < 1e-12 })
	for _, mode := range modes[1:] {
		crossed, steps, err := q.crossings(ctx, mode.Point, modes)
		if err != nil {
			return unlessUnreadable(err)
		}
		// A short run shows little, and then the barrier must speak for itself.
		if crossed > 1 || steps < 200 && mode.Barrier < 8 {
			continue
		}
		apart := floats.SubTo(make([]float64, len(mode.Point)), mode.Point, modes[0].Point)
		q.add(Finding{
			Kind: Multimodal, Serious: mode.Share >= seriousMass, From: mode.Point, firstMode: modes[0].Point, Mass: maybe.Number(mode.Share), measured: true,
			Where: fmt.Sprintf("a second mode, reached from the first as %s", q.describe(apart)), Direction: q.heading(mode.Point),
			Evidence: fmt.Sprintf("it holds about %.2g%% of the mass, behind a fall of %.3g in log π; %d of %d chains left it in %d steps",
				100*mode.Share, mode.Barrier, crossed, crossingChains, steps),
			Remedy: "if the modes mirror each other, remove all but one with a bound or an ordering; otherwise start chains in each, and weigh them",
		})
		return nil
	}
	return nil
}

// crossings counts the chains from one mode that come nearer to another.
func (q *inquiry) crossings(ctx context.Context, from []float64, modes []tail.Mode) (crossed int, steps int64, err error) {
	left := make([]bool, crossingChains)
	err = burst.Visit(ctx, q.chain, slices.Repeat([]model.Point{model.NewPoint(from...)}, crossingChains), crossingSteps, crossingWork, q.chain.Key("crossings"),
		func(chain int, step int64, x []float64) {
			if steps = step; step%4 != 0 || left[chain] {
				return
			}
			own := q.Between(x, from)
			if left[chain] = slices.ContainsFunc(modes, func(m tail.Mode) bool { return q.Between(x, m.Point) < own/2 }); left[chain] {
				crossed++
			}
		})
	return crossed, steps, err
}
