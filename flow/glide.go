package flow

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/burst"
	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/drift"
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
	bends     bool    // because each burst comes to another jump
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
	const smallModel, boxCall = 150, 10000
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
		same := sphere.Distance(direction, known.direction) < reach/64 || !known.bends && s.alike(m.signature, known.signature)
		if same && (known.aim <= 2*m.aim || known.glides == nil) && slices.Equal(faces(s.field, direction), faces(s.field, known.direction)) {
			return known, nil
		}
	}
	if m.glides, err = s.measure(ctx, direction, m.aim); errors.Is(err, errBends) {
		m.bends, err = true, nil
	}
	if err == nil {
		s.known = append(s.known, m)
	}
	return m, err
}

// alike reports whether two runs made the same steps, but for rounding.
func (s *Slider) alike(a, b run) bool {
	same := func(u, v []float64) bool { return floats.Distance(u, v, 2) < 1e-8*s.stride }
	return slices.EqualFunc(a.early, b.early, same) && slices.EqualFunc(a.late, b.late, same)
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
