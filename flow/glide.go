package flow

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/burst"
	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/internal/moments"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/sphere"
)

// A Glide is the velocity of the real chain at a direction, averaged over the layer beside any faces and jumps there.
type Glide struct {
	Velocity, StdErr []float64
	// deviations are those of single chains from Velocity.
	deviations [][]float64
}

func (g Glide) speed() float64 { return floats.Norm(g.Velocity, 2) }

// An Effort says how well to measure glides.
type Effort struct {
	// Error is the relative standard error to aim for.
	Error float64
	// Burst bounds the work spent on that in one place, and Work all work together, in steps of a small model.
	Burst, Work float64
}

// A Slider takes flows on along faces and attracting jumps. It remembers what it has measured, so its
// results depend on the order of calls, and it is for one goroutine.
type Slider struct {
	field  *drift.Field
	effort Effort

	stride     float64   // bounds the speed
	sizes      []float64 // of a step, in each coordinate
	probeSteps int
	cost, work float64 // of a step, and what is left
	scatter    [][]float64
	runners    map[int]*parallel.Pool[chain.Runner]
	known      []measurement
}

type measurement struct {
	direction []float64
	signature run
	aim       float64
	glides    []Glide // nil if there is no steady velocity
}

const (
	// A signature is a burst that is just long enough to tell whether the rule has changed.
	signatureLanes, signatureSteps = 16, 384
	glideLanes                     = 64
	// A velocity counts if it is so many standard errors from 0.
	significant = 5
	mostGlides  = 4
	// Below this share of the field's, a speed is not told from that on a slow ridge.
	leastSpeed = 2e-3
)

// NewSlider returns nil unless β = 0. Otherwise the layer widens with the radius, and no burst is long beside it.
func NewSlider(field *drift.Field, effort Effort) *Slider {
	c := field.Chain
	if field.Beta != 0 || field.Unfollowable() != "" || c.Dim() == 1 {
		return nil
	}
	const smallModel, boxCall = 150, 3000
	size := c.Model.Size()*(1+2*c.Sampler.Traits().Leapfrogs) + 20*c.Dim()
	if field.Own != nil {
		size = c.Model.Step().Cost() + 10*c.Dim()
	} else if c.BlackBox != nil {
		size += boxCall
	}
	speed := field.TopSpeed()
	s := &Slider{
		field: field, effort: effort, stride: max(field.Stride(), speed), sizes: c.Sampler.Scale().Sizes(),
		cost: max(1, float64(size)/smallModel), work: effort.Work, runners: map[int]*parallel.Pool[chain.Runner]{},
	}
	// A layer forgets its start in about (step/speed)² steps.
	s.probeSteps, s.scatter = 8*int(min(max(4*math.Pow(s.stride/speed, 2), 256), 2048)), s.scattered()
	for _, lanes := range []int{signatureLanes, tileLanes} {
		s.runners[lanes] = &parallel.Pool[chain.Runner]{New: func() chain.Runner { return c.NewRunner(lanes) }}
	}
	return s
}

// Spent reports whether the work has run out.
func (s *Slider) Spent() bool { return s.work < 0 }

// Glides returns each velocity with which the chain goes on from a direction: several if that is
// left to chance, and none if it stands still, changes with the radius, or was not resolved.
func (s *Slider) Glides(ctx context.Context, direction []float64) ([]Glide, error) {
	m, err := s.recall(ctx, s.onFaces(direction), 1)
	return m.glides, unlessUnmeasured(err)
}

func unlessUnmeasured(err error) error {
	if errors.Is(err, errUnmeasured) || burst.Unreadable(err) {
		return nil
	}
	return err
}

// recall measures only where the rule is new, so each face of a network is measured once.
// The weight is the share of a flow's time that hangs on the answer.
func (s *Slider) recall(ctx context.Context, direction []float64, weight float64) (measurement, error) {
	m := measurement{direction: direction, aim: s.effort.Error / math.Sqrt(weight)}
	var err error
	if m.signature, err = s.burst(ctx, direction, signatureLanes, signatureSteps); err != nil {
		return m, err
	}
	for _, known := range slices.Backward(s.known) {
		// A burst does not tell apart directions that are as near as its chains settle.
		if (known.aim <= 2*m.aim || known.glides == nil) && slices.Equal(faces(s.field, direction), faces(s.field, known.direction)) &&
			(sphere.Distance(direction, known.direction) < reach/64 || s.alike(m.signature, known.signature)) {
			return known, nil
		}
	}
	if m.glides, err = s.measure(ctx, direction, m.aim); err == nil {
		s.known = append(s.known, m)
	}
	return m, err
}

// alike reports whether two runs made the same steps, but for rounding.
func (s *Slider) alike(a, b run) bool {
	same := func(u, v []float64) bool { return floats.Distance(u, v, 2) < 1e-8*s.stride }
	return slices.EqualFunc(a.early, b.early, same) && slices.EqualFunc(a.late, b.late, same)
}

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
		glides, steady := s.summarize(r, direction, longestStep)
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

// summarize groups the chains by their velocities, and reports whether each group kept its own through both windows.
func (s *Slider) summarize(r run, direction []float64, longestStep float64) (glides []Glide, steady bool) {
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
	steady = len(groups) <= mostGlides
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
		steady = steady && excess(changes.Mean(), changes.StdErr(), 4) <= s.effort.Error*g.speed()
		glides = append(glides, g)
	}
	return glides, steady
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

// along returns the direction after a short way, on the same faces.
func (s *Slider) along(direction, travel []float64) []float64 {
	moved := floats.AddTo(make([]float64, len(travel)), direction, travel)
	for _, i := range faces(s.field, direction) {
		moved[i] = 0
	}
	return s.onFaces(moved)
}

// onFaces returns the direction of a point, put exactly on each face that it is beside or beyond.
func (s *Slider) onFaces(x []float64) []float64 {
	direction := sphere.Unit(x)
	for i := 0; s.field.Own != nil && i < len(x); i++ {
		if side := s.field.Chain.Model.Step().Side(i); side != 0 && side*direction[i] <= max(1e-6, 200*s.field.Resolution) {
			direction[i] = 0
		}
	}
	return sphere.Unit(direction)
}
