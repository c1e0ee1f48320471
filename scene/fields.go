package scene

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

// An Arrow is a vector at a point, both as the plane shows them.
type Arrow struct{ At, Vector Point }

// Steps is the mean step Δ over a grid. It leaves out the points where the chain cannot be.
type Steps struct {
	// Levels has only the plane, for a chain of the user's own.
	Levels
	// Side is the number of grid points along an axis.
	Side  int
	Drift []Arrow
	// Acceptance is the chance of moving, for each arrow.
	Acceptance []float64
}

// Fields are ∇log π and Δ in a plane, and their limit.
type Fields struct {
	Steps
	// Gradient is nil without a density, and for a black box that gives none.
	Gradient []Arrow
	Limit    Limit
}

// A Limit is the field Δ∞, on the plane as it is seen from far away.
type Limit struct {
	// Obstacle, if not empty, says why there is none.
	Obstacle string
	Beta     float64
	Window   Window
	Arrows   []Arrow
	// Singular holds the directions in which it jumps.
	Singular []Point
}

// grid returns the centres of the window's cells. Their number on a side is even, so none is on an axis.
func grid(p Plane, w Window, side int) (points []Point) {
	if p.IsLine() {
		for i := range side*side + 1 {
			points = append(points, Point{w.At(float64(i)/float64(side*side), 0)[0], 0})
		}
		return points
	}
	for i := range side * side {
		points = append(points, w.At((float64(i%side)+0.5)/float64(side), (float64(i/side)+0.5)/float64(side)))
	}
	return points
}

// Steps reads the mean step over the window.
func (s *Stage) Steps(ctx context.Context, p Plane) (Steps, error) {
	return model.Guard(ctx, s.chain.Model, func(ctx context.Context) (result Steps, err error) {
		if result.Levels, err = s.Backdrop(ctx, p); err != nil {
			return result, err
		}
		if result.Side = 14; s.stepCost() > 1e5 {
			result.Side = 10
		}
		points := grid(p, p.Window, result.Side)
		readings, err := s.sketch(ctx, len(points), func(i int) []float64 { return p.State(points[i]) })
		for i, r := range readings {
			if r.step != nil {
				result.Drift, result.Acceptance = append(result.Drift, Arrow{points[i], p.Project(r.step)}), append(result.Acceptance, r.acceptance)
			}
		}
		return result, err
	})
}

// Backdrop is the level curves, or the bare plane where there are none to draw.
func (s *Stage) Backdrop(ctx context.Context, p Plane) (Levels, error) {
	if !s.HasDensity() {
		return Levels{Plane: p}, nil
	}
	levels, err := s.Levels(ctx, p)
	if errors.Is(err, chain.ErrNoDensity) { // far out, log π overflows where a step can still be computed
		return Levels{Plane: p}, nil
	}
	return levels, err
}

// A reading has no step where the chain cannot be.
type reading struct {
	step       []float64
	acceptance float64
}

func (s *Stage) sketch(ctx context.Context, count int, at func(i int) []float64) ([]reading, error) {
	read := drift.Sketch(ctx, s.chain)
	return parallel.Map(ctx, s.chain.Options.Threads, count, func(i int) (reading, error) {
		defer s.chain.Options.Progress("reading the mean step", int64(i+1), int64(count))
		step, acceptance, err := read(model.NewPoint(at(i)...))
		if offLimits(err) {
			return reading{}, nil
		}
		return reading{step, acceptance}, err
	})
}

// Fields reads all three fields.
func (s *Stage) Fields(ctx context.Context, p Plane) (Fields, error) {
	return model.Guard(ctx, s.chain.Model, func(ctx context.Context) (result Fields, err error) {
		if result.Steps, err = s.Steps(ctx, p); err != nil {
			return result, err
		}
		if m := s.chain.Model; s.HasDensity() && (m.Function() == nil || m.Function().HasSlopes()) {
			result.Gradient, err = parallel.Map(ctx, s.chain.Options.Threads, len(result.Drift), func(i int) (Arrow, error) {
				_, gradient := m.LogDensity(model.NewPoint(p.State(result.Drift[i].At)...))
				return Arrow{result.Drift[i].At, p.Project(gradient)}, nil
			})
			if err != nil {
				return result, err
			}
		}
		result.Limit, err = s.limit(ctx, p, result.Side)
		if errors.Is(err, drift.ErrUnreadable) || errors.Is(err, chain.ErrOutOfRange) {
			result.Limit, err = Limit{Obstacle: err.Error()}, nil
		}
		return result, err
	})
}

func (s *Stage) limit(ctx context.Context, p Plane, side int) (Limit, error) {
	field, err := s.field()
	if err != nil {
		return Limit{}, err
	} else if field.Obstacle != "" {
		return Limit{Obstacle: field.Obstacle}, nil
	}
	limit := Limit{Beta: field.Beta, Window: s.withinBounds(p, Window{Point{-1, -1}, Point{1, 1}}, true)}
	if limit.Singular, err = s.singular(ctx, p, field); err != nil {
		return limit, err
	}
	points := slices.DeleteFunc(grid(p, limit.Window, side), func(at Point) bool {
		heading := Point(sphere.Unit(at[:]))
		return at == Point{} || !p.IsLine() && slices.ContainsFunc(limit.Singular, func(jump Point) bool { return sphere.Distance(heading[:], jump[:]) < 1e-6 })
	})
	velocities, err := s.velocities(ctx, p, field, points)
	for i, v := range velocities {
		if !v.Outside {
			limit.Arrows = append(limit.Arrows, Arrow{points[i], p.Project(v.Vector())})
		}
	}
	return limit, err
}

func (s *Stage) velocities(ctx context.Context, p Plane, field *drift.Field, points []Point) ([]drift.Velocity, error) {
	return parallel.Map(ctx, s.chain.Options.Threads, len(points), func(i int) (drift.Velocity, error) {
		return field.At(sphere.Unit(p.Far(points[i])))
	})
}

// singular finds where the limit field jumps, on the unit circle of the plane.
func (s *Stage) singular(ctx context.Context, p Plane, field *drift.Field) (directions []Point, err error) {
	if p.IsLine() {
		return nil, nil
	} else if field.Costly {
		return nil, drift.ErrUnreadable
	}
	if s.chain.Dim() == 2 {
		scan, err := field.Scan(ctx, nil)
		for _, direction := range scan.Singular {
			directions = append(directions, p.Project(direction))
		}
		return directions, err
	}
	readings, err := s.velocities(ctx, p, field, circle(64, 0.37))
	for i := 0; i < len(readings) && err == nil; i++ {
		var before drift.Velocity
		var jumps bool
		if before, _, jumps, err = field.Bisect(readings[i], readings[(i+1)%len(readings)]); jumps {
			at := p.Project(before.Direction)
			directions = append(directions, Point(sphere.Unit(at[:])))
		}
	}
	return directions, err
}

// circle returns evenly spaced unit vectors, turned by a share of their spacing. Those on an axis or a diagonal are exactly so.
func circle(count int, turn float64) (points []Point) {
	for i := range count {
		y, x := math.Sincos(2 * math.Pi * (float64(i) + turn) / float64(count))
		points = append(points, Point{math.Round(1e12*x) / 1e12, math.Round(1e12*y) / 1e12})
	}
	return points
}
