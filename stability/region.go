package stability

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
)

// outward lists points from the bulk along a direction.
func (t *terrain) outward(direction []float64) (line [][]float64) {
	unit := t.Distance(floats.AddTo(make([]float64, len(direction)), t.Centre, direction))
	for radius := t.Radius / 4; radius < 1e9*t.Radius; radius *= 1.3 + float64(len(line))/20 {
		line = append(line, floats.AddScaledTo(make([]float64, len(direction)), t.Centre, radius/unit, direction))
	}
	return t.WithDensity(line)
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

// gathered keeps the marked draws that lie toward some end of the target, past the point from which a third of all draws are marked.
// A long random step is also refused from scattered places near the mode, and those lead nowhere worse.
func (t *terrain) gathered(draws []model.Point, marked []bool) []bool {
	var directions [][]float64
	for i := range t.chain.Dim() {
		directions = append(directions, sphere.Axis(t.chain.Dim(), i))
	}
	for _, r := range t.Ridges {
		directions = append(directions, t.Normal(r.Direction()))
	}
	kept, order, along := make([]bool, len(marked)), graph.Span(0, len(marked)), make([]float64, len(marked))
	for _, direction := range directions {
		for k := range marked {
			along[k] = floats.Dot(draws[k].Float64s(), direction)
		}
		slices.SortFunc(order, func(j, k int) int { return cmp.Or(cmp.Compare(along[j], along[k]), j-k) })
		for range 2 {
			slices.Reverse(order)
			seen, end := 0, 0
			for place, k := range order {
				if marked[k] {
					if seen++; seen >= 3 && 3*seen > place {
						end = place + 1
					}
				}
			}
			for _, k := range order[:end] {
				kept[k] = marked[k]
			}
		}
	}
	return kept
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
