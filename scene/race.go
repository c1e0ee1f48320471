package scene

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/ensemble"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
)

// A Race is the chains from one radius.
type Race struct {
	Radius float64 `json:"radius"`
	// Asked is the radius that would have taken too many steps, or 0.
	Asked  float64 `json:"asked"`
	Steps  int64   `json:"steps"`
	Chains []Chain `json:"chains"`
	// Gap is the median over chains of the largest distance from the nearest fluid limit, in the whole space.
	Gap maybe.Number `json:"gap"`
	// Escaped means that the run ended early, at Steps, since a chain went past what can be computed.
	Escaped bool `json:"escaped"`
}

// A Chain is one run, at even times.
type Chain struct {
	Start int     `json:"start"`
	Path  []Point `json:"path"`
	// Stuck means that it never moved.
	Stuck bool `json:"stuck"`
}

// Intervals cut a recorded path into even times. A short run has one for each step.
const Intervals = 400

// stepCost is that of one step of one chain, in values computed.
func (s *Stage) stepCost() float64 {
	const usualTree = 64
	traits, cost := s.chain.Sampler.Traits(), float64(s.evaluationCost())
	if traits.MaxDepth > 0 {
		cost *= usualTree
	}
	if traits.Gradient {
		cost *= 2.5
	}
	return cost * float64(max(traits.Leapfrogs, 1))
}

// affordableSteps take so many chains about a second, at most.
func (s *Stage) affordableSteps(chains int) float64 {
	const work = 1.2e9
	return work / s.stepCost() / float64(max(kernel.Pad(chains), 24))
}

// plainPaths shows chains as they are, over the level curves, where there is no fluid limit to scale them by.
func (s *Stage) plainPaths(ctx context.Context, p Plane, backdrop Flow, course Course) (result Paths, err error) {
	switch {
	case course.Time != 0:
		return result, fault.Inputf("a time needs a fluid limit to scale it, and there is none: %s", backdrop.Obstacle)
	case len(course.Radii) > 1:
		return result, fault.Inputf("several radii need a fluid limit to scale them, and there is none: %s", backdrop.Obstacle)
	}
	if course.Chains == 0 {
		course.Chains = map[bool]int{true: 3, false: 1}[p.IsLine() || course.Starts != nil]
	}
	race, starts := Race{Radius: 1, Gap: maybe.None()}, course.Starts
	if course.Radii != nil {
		if race.Radius = course.Radii[0]; starts == nil {
			r := reach * race.Radius
			p.Window = s.withinBounds(p, Window{Point{-r, -r}, Point{r, r}}, false)
		}
	}
	starts = slices.Clone(starts)
	for i, start := range starts {
		starts[i] = sphere.Scaled(race.Radius, start)
		p.Window = p.Window.Including(p.Project(starts[i]))
	}
	if starts == nil {
		if starts = s.ring(p); starts == nil {
			return result, fault.Inputf("%w all round the window; give a start", chain.ErrNoDensity)
		}
	}
	result.Flow = backdrop
	if result.Levels, err = s.Backdrop(ctx, p); err != nil {
		return result, err
	}
	// A walk takes the square of the distance. A trajectory, or a step that grows with the state, crosses the window in a few.
	steps, traits := 12.0, s.chain.Sampler.Traits()
	if !traits.Hamiltonian() && !traits.Fresh && (s.HasDensity() || s.isSkipFree()) {
		for k, i := range p.axes {
			steps = max(steps, math.Pow(p.Window.Size(k)/s.chain.Sampler.Scale().Sizes()[i], 2)/4)
		}
	}
	race.Steps = int64(max(min(steps, s.affordableSteps(len(starts)*course.Chains)), 4))
	err = s.run(ctx, p, &race, starts, course.Chains, 1, nil)
	for i, c := range race.Chains { // one that is thrown far off would only scribble across the window
		if gone := slices.IndexFunc(c.Path, func(at Point) bool { return p.Window.Including(at).Size(0) > 3*p.Window.Size(0) }); gone > 0 && !p.IsLine() {
			race.Chains[i].Path = c.Path[:gone+1]
		}
	}
	result.Races = []Race{race}
	return result, err
}

func (s *Stage) isSkipFree() bool {
	field, err := s.field()
	return err == nil && field.Own != nil && !field.Own.Leaps
}

// Including returns the window, enlarged on both axes alike if it must be to hold the point.
func (w Window) Including(point Point) Window {
	centre, factor := w.At(0.5, 0.5), 1.0
	for k := range 2 {
		if point[k] < w.Low[k] || point[k] > w.High[k] {
			factor = max(factor, 2.2*math.Abs(point[k]-centre[k])/w.Size(k))
		}
	}
	if factor == 1 {
		return w
	}
	return Window{w.At(0.5-factor/2, 0.5-factor/2), w.At(0.5+factor/2, 0.5+factor/2)}
}

// ring returns the points with density, of some that lie round the inside of the window.
func (s *Stage) ring(p Plane) (starts [][]float64) {
	count := 8
	if p.IsLine() {
		count = 2
	}
	for _, heading := range circle(count, 0) {
		starts = append(starts, p.State(p.Window.At(0.5+heading[0]/2/reach, 0.5+heading[1]/2/reach)))
	}
	if !s.HasDensity() {
		return starts
	}
	var kept [][]float64
	for i, height := range s.heights(len(starts), func(i int) []float64 { return starts[i] }) {
		if height-height == 0 {
			kept = append(kept, starts[i])
		}
	}
	return kept
}

// run fills in a race of so many chains from each start times the unit, and divides their paths by that.
// The function gives a position's distances from the fluid limits of its start.
func (s *Stage) run(ctx context.Context, p Plane, race *Race, starts [][]float64, each int, unit float64, gapsOf func(start int, step int64, position []float64) []float64) error {
	var points []model.Point
	for i, start := range starts {
		x := sphere.Scaled(unit, start)
		if step := s.chain.Model.Step(); step != nil {
			x = step.Clamp(x)
		}
		points = append(points, slices.Repeat([]model.Point{model.NewPoint(x...)}, each)...)
		race.Chains = append(race.Chains, slices.Repeat([]Chain{{Start: i, Stuck: true}}, each)...)
	}
	runner := s.chain.NewRunner(kernel.Pad(len(points)))
	if err := runner.Start(points, s.chain.Key("paths").Derive(math.Float64bits(unit)), 0); err != nil {
		return err
	}
	position, gaps, done := make([]float64, s.chain.Dim()), make([][]float64, len(points)), int64(0)
	for _, step := range ensemble.EvenSteps(race.Steps, Intervals) {
		if err := runner.Advance(ctx, step-done); errors.Is(err, chain.ErrEscaped) || errors.Is(err, chain.ErrOutOfRange) {
			race.Steps, race.Escaped = done, true
			return nil
		} else if err != nil {
			return err
		}
		done = step
		s.chain.Options.Progress("running chains", step, race.Steps)
		for lane := range race.Chains {
			c := &race.Chains[lane]
			runner.Displacement(lane, position)
			c.Stuck = c.Stuck && floats.Norm(position, 1) == 0
			runner.Position(lane, position)
			floats.Scale(1/unit, position)
			if c.Path = append(c.Path, p.Project(position)); gapsOf == nil {
				continue
			}
			now := gapsOf(c.Start, step, position)
			for i, before := range gaps[lane] {
				now[i] = max(now[i], before)
			}
			gaps[lane] = now
		}
	}
	if gapsOf != nil {
		nearest := make([]float64, len(gaps))
		for lane := range gaps {
			nearest[lane] = slices.Min(gaps[lane])
		}
		slices.Sort(nearest)
		race.Gap = maybe.Number(nearest[len(nearest)/2])
	}
	return nil
}
