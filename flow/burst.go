package flow

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/internal/moments"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

const (
	// reach is the share of the radius that a burst would cover if all its steps went one way.
	reach     = 1.0 / 64
	tileLanes = 32
)

// errUnmeasured means that bursts gave no velocity. The branch then ends where it is.
var errUnmeasured = errors.New("the averaged velocity cannot be measured")

// errBends means that the velocity changes within each burst.
var errBends = errors.New("the path bends within a burst")

// A run is a burst of chains. Its first quarter lets them settle into the layer, and the rest is two windows.
type run struct {
	steps  int
	radius float64
	// early and late are each chain's velocities in the windows, and travel is their mean displacement over the radius.
	early, late [][]float64
	travel      []float64
	// states are some that the chains were in.
	states [][]float64
}

// velocity is that of one chain, over both windows.
func (r run) velocity(lane int) []float64 {
	return sphere.Scaled(0.5, floats.AddTo(make([]float64, len(r.travel)), r.early[lane], r.late[lane]))
}

// burst runs chains from a direction, at the radius that suits so many steps.
func (s *Slider) burst(ctx context.Context, direction []float64, lanes, steps int) (run, error) {
	return s.burstAt(ctx, direction, float64(steps)*s.stride/reach, lanes, steps)
}

// burstAt gives every burst the same noise, so that two differ only where the chain's rule does.
func (s *Slider) burstAt(ctx context.Context, direction []float64, radius float64, lanes, steps int) (run, error) {
	if s.work -= float64(lanes*steps) * s.cost; s.work < 0 {
		return run{}, errUnmeasured
	}
	c, width := s.field.Chain, min(lanes, tileLanes)
	tiles, err := parallel.Map(ctx, c.Options.Threads, lanes/width, func(tile int) ([][][]float64, error) {
		runner := s.runners[width].Get()
		defer s.runners[width].Put(runner)
		err := runner.Start(s.starts(direction, radius, s.scatter[tile*width:][:width]), c.Key("slide"), tile*width)
		if errors.Is(err, chain.ErrNoDensity) { // beside a wall
			err = runner.Start(s.starts(direction, radius, make([][]float64, width)), c.Key("slide"), tile*width)
		}
		if err != nil {
			return nil, err
		}
		return displacements(ctx, runner, width, c.Dim(), steps/8)
	})
	if err != nil {
		return run{}, err
	}
	r := run{steps: steps, radius: radius, travel: make([]float64, c.Dim())}
	between := func(from, to []float64) []float64 {
		return sphere.Scaled(1/float64(3*(steps/8)), floats.SubTo(make([]float64, len(to)), to, from))
	}
	for _, marks := range slices.Concat(tiles...) {
		r.early, r.late = append(r.early, between(marks[0], marks[1])), append(r.late, between(marks[1], marks[2]))
		floats.AddScaled(r.travel, 1/radius/float64(lanes), marks[2])
		r.states = append(r.states, marks[3])
	}
	return r, nil
}

// displacements returns how far each chain has gone after 2, 5 and 8 parts, and then its state.
func displacements(ctx context.Context, runner chain.Runner, lanes, dim, part int) ([][][]float64, error) {
	const longestUnwatched = 512
	marks := make([][][]float64, lanes)
	for _, parts := range []int{2, 3, 3} {
		for left := parts * part; left > 0; left -= longestUnwatched {
			for lane := range lanes {
				if runner.Arithmetic(lane) == chain.Exact { // far too slow
					return nil, errUnmeasured
				}
			}
			if err := runner.Advance(ctx, int64(min(left, longestUnwatched))); err != nil {
				return nil, err
			}
		}
		for lane := range marks {
			mark := make([]float64, dim)
			runner.Displacement(lane, mark)
			marks[lane] = append(marks[lane], mark)
		}
	}
	for lane := range marks {
		marks[lane] = append(marks[lane], make([]float64, dim))
		runner.Position(lane, marks[lane][3])
	}
	return marks, nil
}

// starts returns a state for each offset. A coordinate of a user's own chain is on its bound,
// or else too far from it for a burst to get there. It is whole, since the chain may be counting.
func (s *Slider) starts(direction []float64, radius float64, offsets [][]float64) []model.Point {
	step, centre := s.field.Chain.Model.Step(), sphere.Scaled(radius, direction)
	for i := 0; step != nil && i < len(centre); i++ {
		side := step.Side(i)
		if side != 0 {
			centre[i] = side * max(side*centre[i], 2*reach*radius)
		}
		if centre[i] = s.whole(i, centre[i]); side != 0 && direction[i] == 0 {
			centre[i] = step.Bound(i)
		}
	}
	points := slices.Repeat([]model.Point{model.NewPoint(centre...)}, len(offsets))
	for lane, offset := range offsets {
		if offset == nil {
			continue
		}
		x := floats.AddTo(make([]float64, len(centre)), centre, offset)
		if step != nil {
			x = step.Clamp(x)
		}
		points[lane] = model.NewPoint(x...)
	}
	return points
}

func (s *Slider) whole(coordinate int, x float64) float64 {
	if s.field.Own != nil && s.sizes[coordinate] >= 0.01 {
		return math.Round(x)
	}
	return x
}

// scattered moves every other chain into the layer. A face that only holds what is exactly on it then shows two velocities.
func (s *Slider) scattered() [][]float64 {
	c, offsets := s.field.Chain, make([][]float64, glideLanes)
	for lane := 1; lane < glideLanes; lane += 2 {
		offsets[lane] = c.Key("layer").Derive(uint64(lane)).Direction(c.Dim())
		if s.field.Own != nil {
			offsets[lane] = c.Model.Step().Fold(offsets[lane])
		}
		depth := float64(int(drift.LayerDepth)>>(lane/2%4)) / floats.Norm(offsets[lane], math.Inf(1))
		for i, x := range offsets[lane] {
			offsets[lane][i] = s.whole(i, x*depth*s.sizes[i])
		}
	}
	return offsets
}

// gap is the length of the mean difference between two runs, beyond so many of its standard errors.
func (r run) gap(other run, stdErrs float64) float64 {
	var differences moments.Vector
	for lane := range min(len(r.early), len(other.early)) {
		v := r.velocity(lane)
		floats.Sub(v, other.velocity(lane))
		differences.Add(v...)
	}
	return excess(differences.Mean(), differences.StdErr(), stdErrs)
}

// excess is the length of what is left of a vector, once each coordinate has lost so many standard errors.
func excess(v, stdErr []float64, stdErrs float64) float64 {
	length := 0.0
	for i, x := range v {
		length = math.Hypot(length, max(math.Abs(x)-stdErrs*stdErr[i], 0))
	}
	return length
}
