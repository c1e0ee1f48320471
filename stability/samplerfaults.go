package stability

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fluidlim/fluidlim/burst"
	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
)

// stuckFor is the steps without a move that count as frozen. A chain that moves one time in twenty passes it about half the time.
const stuckFor = 16

// outward lists points from the bulk along a direction.
func (t *terrain) outward(direction []float64) (line [][]float64) {
	unit := t.Distance(floats.AddTo(make([]float64, len(direction)), t.Centre, direction))
	for radius := t.Radius / 4; radius < 1e9*t.Radius; radius *= 1.3 + float64(len(line))/20 {
		line = append(line, floats.AddScaledTo(make([]float64, len(direction)), t.Centre, radius/unit, direction))
	}
	return t.WithDensity(line)
}

// firstStuck returns the first point of a line from which most chains make no move, or nil.
func (t *terrain) firstStuck(ctx context.Context, line [][]float64) ([]float64, error) {
	const copies = 4
	for batch := range slices.Chunk(line, 4) {
		var starts []model.Point
		for _, p := range points(batch) {
			starts = append(starts, slices.Repeat([]model.Point{p}, copies)...)
		}
		stuck, err := burst.Stuck(ctx, t.chain, starts, stuckFor, t.chain.Key("stuck"))
		if err != nil {
			return nil, unlessUnreadable(err)
		}
		for i, point := range batch {
			if count(stuck[i*copies:][:copies]) >= copies-1 {
				return point, nil
			}
		}
	}
	return nil, nil
}

func count(flags []bool) int {
	return len(slices.DeleteFunc(slices.Clone(flags), func(set bool) bool { return !set }))
}

// weigh sets a finding's mass from the draws that lie in its region.
func (q *inquiry) weigh(f *Finding, inside []bool) {
	if len(inside) < 1/seriousMass {
		q.unweighed = true
		f.Evidence += "; the target could not be sampled, to find how much mass lies there"
		return
	}
	f.Mass, f.measured = maybe.Number(float64(count(inside))/float64(len(inside))), true
	f.Serious = f.Serious || f.Mass >= seriousMass
	f.Evidence += "; " + share(count(inside), len(inside))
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
	stuck, err := burst.Stuck(ctx, q.chain, draws, stuckFor, q.chain.Key("stuck draws"))
	if err = unlessUnreadable(err); err != nil {
		return err
	}
	if count(stuck) >= 4 {
		q.locate(&f, draws, stuck)
	}
	q.weigh(&f, stuck)
	if err := q.weighStarts(ctx, &f, q.frozenStarts); err != nil {
		return err
	}
	f.Remedy = q.frozenRemedy(f)
	if q.warmsUp() && q.stranded != nil && !f.Serious {
		stuck, err := burst.Stuck(ctx, q.chain, points(q.stranded), 3*stuckFor, q.chain.Key("stranded"))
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

// locate names the coordinate in which some draws differ most from the rest, and the value past which they lie.
func (t *terrain) locate(f *Finding, draws []model.Point, inside []bool) {
	best, column := 0.0, make([]float64, len(draws))
	for i := range t.chain.Dim() {
		for _, side := range []float64{1, -1, 0} { // 0 is both sides
			var own []float64
			for k, p := range draws {
				if column[k] = side * (p.At(i) - t.Centre[i]); side == 0 {
					column[k] = math.Abs(p.At(i) - t.Centre[i])
				}
				if inside[k] {
					own = append(own, column[k])
				}
			}
			mean, deviation := stat.MeanStdDev(column, nil)
			// One side is the plainer description, so both must do much better.
			if gap := (stat.Mean(own, nil) - mean) / deviation / (2 - math.Abs(side)); gap > max(best, 0.5+math.Abs(side)/2) {
				slices.Sort(column)
				edge := func(side float64) []float64 {
					point := slices.Clone(t.Centre)
					point[i] += side * column[len(column)-len(own)]
					return point
				}
				best, f.From = gap, edge(cmp.Or(side, 1))
				if f.Where, f.Direction = t.beyond(f.From, i), t.heading(f.From); side == 0 {
					f.Where += ", or " + t.beyond(edge(-1), i)
				}
			}
		}
	}
	if best == 0 && count(inside) > len(inside)/100 {
		f.Where, f.From = "throughout the bulk, or in several directions from it", nil
	}
}

func (t *terrain) frozenRemedy(f Finding) string {
	coordinate, traits := t.leading(f.Direction)[0], t.chain.Sampler.Traits()
	name, smaller := t.nameOf(coordinate), "a smaller step"
	if traits.MaxDepth > 0 {
		smaller += " (in Stan, a higher adapt_delta)"
	}
	switch isScale := t.chain.Model.Parameters()[coordinate] == "log("+name+")"; {
	case traits.Fresh:
		return "widen the proposal (--scale) until its tails are heavier than the target's, or use another sampler"
	case !f.Serious:
		return "none is needed, unless a chain is started there"
	case isScale && f.Direction[coordinate] < 0:
		return fmt.Sprintf("if %s is the scale of other parameters, write those in non-centred form (<offset=…, multiplier=%[1]s>); or give it a prior that keeps it from 0; %s only moves the edge", name, smaller)
	case traits.Gradient:
		return "use " + smaller + ", or a sampler that caps the gradient, such as barker or malta"
	}
	return "change to coordinates in which the width of the target does not depend on " + name + "; " + smaller + " only moves the edge"
}

const boxChains, boxSteps, boxWork = 256, 200, 3e10

// weighStarts makes a finding serious if Stan's default starts end up in it. A warm-up would have led them out.
func (q *inquiry) weighStarts(ctx context.Context, f *Finding, lost func(context.Context, [][]float64) (int, error)) error {
	starts := q.boxStarts(boxChains)
	if q.warmsUp() || len(starts) == 0 {
		return nil
	}
	n, err := lost(ctx, starts)
	if float64(n) >= seriousStarts*float64(len(starts)) {
		f.Serious = true
		f.Evidence += fmt.Sprintf("; %d of %d starts from the box (-2, 2) ended there", n, len(starts))
	}
	return unlessUnreadable(err)
}

func (q *inquiry) frozenStarts(ctx context.Context, starts [][]float64) (int, error) {
	ends := make([][]float64, len(starts))
	err := burst.Visit(ctx, q.chain, points(starts), boxSteps, boxWork, q.chain.Key("box"), func(chain int, _ int64, x []float64) {
		ends[chain] = append(ends[chain][:0], x...)
	})
	if err != nil {
		return 0, err
	}
	stuck, err := burst.Stuck(ctx, q.chain, points(ends), 3*stuckFor, q.chain.Key("box ends"))
	return count(stuck), err
}

// explodingStarts counts small groups in which one explodes, since that ends a run.
func (q *inquiry) explodingStarts(ctx context.Context, starts [][]float64) (n int, err error) {
	for group := range slices.Chunk(starts, 8) {
		if exploded, err := q.explodes(ctx, group); err != nil {
			return n, err
		} else if exploded {
			n++
		}
	}
	return n, nil
}

func (q *inquiry) explodes(ctx context.Context, starts [][]float64) (bool, error) {
	j, err := burst.Travel(ctx, q.chain, starts, q.Centre, math.Inf(1), 1e7, q.chain.Key("explosions"))
	return j.Fate == burst.Explodes && err == nil || errors.Is(err, chain.ErrOutOfRange), unlessUnreadable(err)
}

// overshoots reports whether every chain from a point is further out a few steps later.
func (q *inquiry) overshoots(ctx context.Context, point []float64) (bool, error) {
	const copies, steps = 8, 4
	distance, further := q.Distance(point), 0
	err := burst.Visit(ctx, q.chain, slices.Repeat(points([][]float64{point}), copies), steps, math.Inf(1), q.chain.Key("overshoot"), func(_ int, step int64, x []float64) {
		if step == steps && !(q.Distance(x) <= distance) {
			further++
		}
	})
	return further == copies || errors.Is(err, chain.ErrEscaped), unlessUnreadable(err)
}

func (q *inquiry) findExplosion(ctx context.Context, direction []float64) error {
	f := Finding{
		Kind: Explosion, Direction: direction, Where: "far out, where " + q.describe(direction), Evidence: "each step overshoots by more than the last",
		Remedy: "add the Metropolis test (mala), or cap the gradient (malta); a smaller step helps only where the gradient grows no faster than the distance",
	}
	for _, point := range q.outward(direction) {
		if thrown, err := q.overshoots(ctx, point); err != nil {
			return err
		} else if thrown {
			f.From, f.Where = point, q.beyond(point, q.leading(direction)[0])
			break
		}
	}
	if err := q.weighBeyond(ctx, &f); err != nil {
		return err
	}
	err := q.weighStarts(ctx, &f, q.explodingStarts)
	q.add(f)
	return err
}

// weighBeyond takes the region to be all that lies past the finding's first point, in its direction.
func (q *inquiry) weighBeyond(ctx context.Context, f *Finding) error {
	draws, err := q.draws(ctx)
	inside := make([]bool, len(draws))
	for i, p := range draws {
		inside[i] = f.From != nil && floats.Dot(p.Float64s(), f.Direction) >= floats.Dot(f.From, f.Direction)
	}
	q.weigh(f, inside)
	return err
}

// slowFactor is how many times longer than at a steady speed of one step a return must take to count as slow.
const slowFactor = 100

func (q *inquiry) findSlowRidge(ctx context.Context, t *trial) error {
	known := slices.DeleteFunc(slices.Clone(t.rungs), func(r rung) bool { return !r.Known() })
	first, last := known[0], known[len(known)-1]
	f := Finding{
		Kind: SlowRidge, Direction: t.ridge.Direction(), Where: "far out, where " + q.describe(t.ridge.Direction()),
		Evidence: fmt.Sprintf("halving a distance of %.2g would take %.2g steps, and one of %.2g would take %.2g", first.distance, first.Halving, last.distance, last.Halving),
		Remedy:   "change to coordinates in which the ridge is straight and of even width",
	}
	if !t.movesCease() {
		f.Remedy = "give " + q.namesOf(f.Direction) + " a prior with lighter tails, or sample its logarithm"
	}
	for _, s := range t.ridge.Sections {
		if first.Halving*math.Pow(s.Radius/first.section.Radius, 1+t.beta) >= slowFactor*s.Radius {
			f.From, f.Where = s.Point, q.beyond(s.Point, q.leading(f.Direction)[0])+", on a ridge"
			break
		}
	}
	err := q.weighBeyond(ctx, &f)
	q.add(f)
	return err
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
	stuck, err := burst.Stuck(ctx, q.chain, draws, stuckFor, q.chain.Key("stuck draws"))
	q.weigh(&f, stuck)
	q.add(f)
	return unlessUnreadable(err)
}
