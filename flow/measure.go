package flow

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/moments"
	"github.com/fluidlim/fluidlim/internal/sphere"
)

// measure lengthens a burst until its velocity is steady and precise. It goes past the usual length only to find a sign.
func (s *Slider) measure(ctx context.Context, direction []float64, aim float64) ([]Glide, error) {
	longest, longestStep := s.effort.Work/6/glideLanes/s.cost, s.field.LongestStep(direction)
	if !(longestStep < s.stride*longest*glideLanes) {
		return nil, nil
	}
	for steps := 2 * s.probeSteps; ; {
		r, err := s.burst(ctx, direction, glideLanes, steps)
		if err != nil {
			return nil, err
		}
		glides, change := s.summarize(r, direction, longestStep)
		// A longer burst is further out, so it meets a bend at the same part of its length.
		if change > 0.05*s.field.TopSpeed() && steps > 2*s.probeSteps {
			return nil, errBends
		}
		steady := len(glides) <= mostGlides && change <= s.effort.Error*glides[0].speed()
		relative, slowest := 0.0, math.Inf(1)
		for _, g := range glides {
			relative, slowest = max(relative, floats.Norm(g.StdErr, 2)/g.speed()), min(slowest, g.speed()+significant*floats.Norm(g.StdErr, 2))
		}
		if slowest < leastSpeed*s.field.TopSpeed() {
			return nil, nil
		}
		// As the work runs low, errors grow rather than that the flow stop.
		affordable := min(s.effort.Burst*max(1, math.Pow(s.effort.Error/aim, 2)), s.work/8) / glideLanes / s.cost
		wanted := min(float64(steps)*math.Pow(relative/aim, 2), affordable)
		if !steady || !(relative < 0.5/significant) {
			wanted = min(8*float64(steps), longest)
		} else if len(glides) > 1 { // each is measured again, once they have parted
			wanted = 0
		}
		if wanted > 1.5*float64(steps) {
			steps = 8 * int(wanted/8)
			continue
		}
		if !steady || !(relative < 1.0/significant) {
			return nil, nil
		}
		if holds, err := s.holdsFurtherOut(ctx, r, direction, glides); !holds {
			return nil, err
		}
		if len(glides) == 1 {
			err = s.balance(&glides[0], r, direction)
		}
		return glides, err
	}
}

// balance sharpens a velocity where the drifts in the layer determine it. The error stays that
// of the burst, which alone would show a state too rare to be among those that were read.
func (s *Slider) balance(g *Glide, r run, direction []float64) error {
	const mostStates = 24
	held := slices.DeleteFunc(faces(s.field, direction), func(i int) bool { return g.Velocity[i] != 0 })
	// The states nearest the faces are those that differ.
	depth := func(x []float64) (sum float64) {
		for _, i := range held {
			sum += x[i] * s.field.Chain.Model.Step().Side(i)
		}
		return sum
	}
	var states [][]float64
	for _, x := range slices.SortedStableFunc(slices.Values(r.states), func(a, b []float64) int { return cmp.Compare(depth(a), depth(b)) }) {
		if !slices.ContainsFunc(states, func(y []float64) bool { return !slices.ContainsFunc(held, func(i int) bool { return x[i] != y[i] }) }) {
			states = append(states, x)
		}
	}
	if len(states) > mostStates {
		states = slices.Delete(states, mostStates-4, len(states)-4)
	}
	exact, err := s.field.Balance(states, held)
	if exact != nil && excess(floats.SubTo(make([]float64, len(exact)), exact, g.Velocity), g.StdErr, 3.5) == 0 {
		for i, x := range exact {
			if math.Abs(x) < 1e-12*s.stride {
				exact[i] = 0
			}
		}
		g.Velocity = exact
	}
	return err
}

// summarize groups the chains by their velocities, and says by how much the mean changed between the windows, beyond its error.
func (s *Slider) summarize(r run, direction []float64, longestStep float64) (glides []Glide, change float64) {
	var changes moments.Vector
	for lane := range r.early {
		changes.Add(floats.SubTo(make([]float64, len(direction)), r.late[lane], r.early[lane])...)
	}
	// A change between the windows varies twice as much as a velocity over both.
	noise := sphere.Scaled(math.Sqrt(float64(len(r.early)))/2, changes.StdErr())
	var groups [][][]float64
	for lane := range r.early {
		v := r.velocity(lane)
		i := slices.IndexFunc(groups, func(group [][]float64) bool {
			return sphere.Distance(v, group[0]) <= 8*floats.Norm(noise, 2)+0.02*floats.Norm(v, 2)
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], v)
	}

	// An outcome too rare to have been drawn may still be long.
	unseen := longestStep / float64(len(r.early)*r.steps)
	for _, group := range groups {
		var velocities moments.Vector
		for _, v := range group {
			velocities.Add(v...)
		}
		g := Glide{Velocity: velocities.Mean(), StdErr: sphere.Scaled(1/math.Sqrt(float64(len(group))), noise), deviations: group}
		for _, v := range group {
			floats.Sub(v, g.Velocity)
		}
		floats.AddConst(unseen, g.StdErr)
		for _, i := range faces(s.field, direction) {
			if g.Velocity[i]*s.field.Chain.Model.Step().Side(i) < significant*g.StdErr[i] { // the face holds it
				g.Velocity[i] = 0
				for _, v := range group {
					v[i] = 0
				}
			}
		}
		glides = append(glides, g)
	}
	return glides, excess(changes.Mean(), changes.StdErr(), 4)
}

// holdsFurtherOut reports whether a burst's radius is as good as infinite. A face can be found again at the
// top of the ladder. A jump cannot, so the field around it must be at its limit, and a burst further out must agree.
func (s *Slider) holdsFurtherOut(ctx context.Context, r run, direction []float64, glides []Glide) (bool, error) {
	settled, jumps, err := s.field.Around(direction, r.radius)
	if err != nil || !settled {
		return false, err
	}
	if s.field.Own != nil && !jumps {
		return s.agrees(ctx, direction, s.field.Radius, r, glides)
	}
	// The chains settled a little aside, either because the direction is off the jump, or because the jump is off the origin.
	factor := min(32, s.field.Radius/r.radius)
	for _, share := range []float64{1, 1 / factor} {
		if agrees, err := s.agrees(ctx, s.along(direction, sphere.Scaled(share, r.travel)), factor*r.radius, r, glides); agrees || err != nil {
			return agrees, err
		}
	}
	return false, nil
}

// agrees reports whether a smaller burst, at another radius, finds no velocity but those of a run.
func (s *Slider) agrees(ctx context.Context, direction []float64, radius float64, r run, glides []Glide) (bool, error) {
	far, err := s.burstAt(ctx, direction, radius, signatureLanes, max(r.steps/32*8, 2*s.probeSteps))
	if err != nil {
		return false, err
	}
	others, _ := s.summarize(far, direction, 0)
	return !slices.ContainsFunc(others, func(other Glide) bool {
		return !slices.ContainsFunc(glides, func(g Glide) bool {
			gap := floats.SubTo(make([]float64, len(direction)), g.Velocity, other.Velocity)
			return excess(gap, floats.AddTo(make([]float64, len(gap)), g.StdErr, other.StdErr), significant) <= 0.02*g.speed()
		})
	}), nil
}
