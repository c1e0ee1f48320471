package stability

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/burst"
)

// firstStuck returns the first point of a line at which the chain is frozen, as it is at the next two. It is nil if there is none.
func (t *terrain) firstStuck(ctx context.Context, line [][]float64) ([]float64, error) {
	run, read := 0, 0
	for batch := range slices.Chunk(line, 4) {
		stuck, err := burst.Frozen(ctx, t.chain, points(batch), t.chain.Key("stuck"))
		if unlessUnreadable(err) != nil {
			return nil, err
		} else if err != nil {
			break
		}
		for _, frozen := range stuck {
			if read, run = read+1, run+1; !frozen {
				run = 0
			} else if run == 3 {
				return line[read-run], nil
			}
		}
	}
	if run == 0 {
		return nil, nil
	}
	return line[read-run], nil
}

// findFrozen says where moves cease, as near the bulk as that is seen.
func (q *inquiry) findFrozen(ctx context.Context, direction []float64, neck *trial) error {
	f := Finding{Kind: Frozen, Direction: direction, Where: "far out, where " + q.describe(direction), Evidence: "the chain moves in fewer than 5% of its steps"}
	lines := [][][]float64{q.outward(direction)}
	for _, r := range q.Ridges {
		if narrows := r.Top().Width < r.Sections[0].Width/10; narrows && len(lines) < 8 {
			var line [][]float64
			for _, s := range r.Sections[:min(len(r.Sections), 8)] {
				line = append(line, s.Point)
			}
			lines = append(lines, line)
		}
	}
	for _, line := range lines {
		point, err := q.firstStuck(ctx, line)
		if err != nil {
			return err
		}
		if point != nil && (f.From == nil || q.Distance(point) < q.Distance(f.From)) {
			f.From, f.Direction = point, q.heading(point)
			f.Where = q.beyond(point, q.leading(f.Direction)[0])
		}
	}

	draws, err := q.draws(ctx)
	if err != nil {
		return err
	}
	stuck, err := burst.Frozen(ctx, q.chain, draws, q.chain.Key("stuck draws"))
	if err = unlessUnreadable(err); err != nil {
		return err
	}
	if q.chain.Sampler.Traits().Bounded {
		stuck = q.gathered(draws, stuck)
	}
	if count(stuck) >= 4 {
		q.locate(&f, draws, stuck)
	}
	q.weigh(&f, stuck)
	if err := q.weighStarts(ctx, &f, func(ctx context.Context, starts [][]float64) (int, error) { return q.frozenStarts(ctx, starts, f) }); err != nil {
		return err
	}
	f.Remedy = q.frozenRemedy(f)
	if q.warmsUp() && q.stranded != nil && !f.Serious {
		stuck, err := burst.Frozen(ctx, q.chain, points(q.stranded), q.chain.Key("stranded"))
		if err = unlessUnreadable(err); err != nil {
			return err
		}
		if i := slices.Index(stuck, true); i >= 0 {
			f.Serious, f.From, f.Direction = true, q.stranded[i], q.heading(q.stranded[i])
			f.Where = "far from the bulk, with " + q.beyond(f.From, q.leading(f.Direction)[0])
			f.Evidence += fmt.Sprintf("; %d of %d chains from the box (-2, 2) were still there after a warm-up", count(stuck), len(q.stranded)+len(q.ends))
			f.Remedy = "start the chains nearer the bulk (in Stan, init=0.1 or your own values), or bound the parameters to where they make sense"
		}
	}
	q.add(f)
	return nil
}

func (t *terrain) frozenRemedy(f Finding) string {
	coordinate, traits := t.leading(f.Direction)[0], t.chain.Sampler.Traits()
	name, smaller := t.nameOf(coordinate), "a smaller step"
	if traits.MaxDepth > 0 {
		smaller += " (in Stan, a higher adapt_delta)"
	}
	form := ""
	if t.chain.Model.FromStan() {
		form = " (<offset=…, multiplier=" + name + ">)"
	}
	switch {
	case traits.Fresh:
		return "widen the proposal (--scale) until its tails are heavier than the target's, or use another sampler"
	case !f.Serious:
		return "none is needed, unless a chain is started there"
	case t.chain.Model.IsLogarithm(coordinate) && f.Direction[coordinate] < 0:
		return fmt.Sprintf("if %s is the scale of other parameters, write those in non-centred form%s; or give it a prior that keeps it from 0; %s only moves the edge", name, form, smaller)
	case traits.Gradient:
		return "use " + smaller + ", or a sampler that caps the gradient, such as barker or malta"
	}
	return "change to coordinates in which the width of the target does not depend on " + name + "; " + smaller + " only moves the edge"
}

func (q *inquiry) frozenStarts(ctx context.Context, starts [][]float64, f Finding) (int, error) {
	ends := make([][]float64, len(starts))
	err := burst.Visit(ctx, q.chain, points(starts), boxSteps, boxWork, q.chain.Key("box"), func(chain int, _ int64, x []float64) {
		ends[chain] = append(ends[chain][:0], x...)
	})
	if err != nil {
		return 0, err
	}
	if q.chain.Sampler.Traits().Bounded && f.From != nil { // which is also refused near the mode
		normal := q.Normal(f.Direction)
		edge := (floats.Dot(f.From, normal) + floats.Dot(q.Centre, normal)) / 2
		ends = slices.DeleteFunc(ends, func(x []float64) bool { return floats.Dot(x, normal) < edge })
	}
	stuck, err := burst.Frozen(ctx, q.chain, points(ends), q.chain.Key("box ends"))
	return count(stuck), err
}

func (e *evidence) stickyReason() string {
	if e.pole != nil {
		return "the density grows without bound at " + formatPlace(e.pole) + ", so acceptance falls toward zero there"
	}
	return e.sticky
}

// findSticky reports a pole or a cusp, at which moves cease at a finite distance.
func (q *inquiry) findSticky(ctx context.Context) error {
	f := Finding{Kind: Frozen, From: q.pole, Evidence: q.stickyReason(), Remedy: "sample the logarithm of the distance from that place, or smooth the density there"}
	if f.From == nil {
		f.From = q.cusp
	}
	f.Where = "near " + formatPlace(f.From)
	draws, err := q.draws(ctx)
	if err != nil {
		return err
	}
	stuck, err := burst.Frozen(ctx, q.chain, draws, q.chain.Key("stuck draws"))
	q.weigh(&f, stuck)
	q.add(f)
	return unlessUnreadable(err)
}
