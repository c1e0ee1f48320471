package drift

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/sphere"
)

// ErrUnreadable means that the field cannot be followed in reasonable time.
var ErrUnreadable = errors.New("the limit field is rough at every scale, or its terms cancel beyond float64")

// A Scan is the field along great circles.
type Scan struct {
	// Grid holds the directions that were read before any arc was halved.
	Grid [][]float64
	// Singular holds the directions where the field jumps.
	Singular [][]float64
}

// Scan searches great circles for jumps: in two dimensions the one circle, and
// in more a few at random. A circle through each landmark is among them, so that
// a narrow cone around it is seen.
func (f *Field) Scan(ctx context.Context, landmarks [][]float64) (Scan, error) {
	var scan Scan
	if f.Costly && f.Chain.Dim() > 1 {
		return scan, ErrUnreadable
	}
	for _, circle := range f.circles(landmarks) {
		scan.Grid = append(scan.Grid, circle...)
		readings, err := parallel.Map(ctx, f.Chain.Options.Threads, len(circle), func(i int) (Velocity, error) { return f.At(circle[i]) })
		if err != nil {
			return scan, err
		}
		jumps, err := parallel.Map(ctx, f.Chain.Options.Threads, len(circle), func(i int) ([][]float64, error) {
			budget := 4000
			return f.jumpsBetween(readings[i], readings[(i+1)%len(circle)], &budget)
		})
		if err != nil {
			return scan, err
		}
		for _, direction := range slices.Concat(jumps...) {
			around, err := f.Sides(direction)
			if err != nil {
				return scan, err
			}
			if len(around.Sides) > 1 {
				scan.Singular = sphere.AddNew(scan.Singular, direction, min(1e7*f.Resolution, 1e-3))
			}
		}
	}
	return scan, nil
}

func (f *Field) circles(landmarks [][]float64) [][][]float64 {
	dim := f.Chain.Dim()
	circle := func(u, v []float64, points int, marks ...float64) [][]float64 {
		var angles []float64
		for _, mark := range marks { // the middle of a narrow cone can look just like its outside
			for _, offset := range []float64{-1e-3, -1e-5, 1e-7, 1e-4} {
				angles = append(angles, math.Mod(mark+offset+2*math.Pi, 2*math.Pi))
			}
		}
		for i := range points {
			angles = append(angles, 2*math.Pi*(float64(i)+1/math.Pi)/float64(points))
		}
		slices.Sort(angles)
		directions := make([][]float64, len(angles))
		for i, angle := range angles {
			directions[i] = sphere.Nudge(sphere.Scaled(math.Cos(angle), u), math.Sin(angle), v)
		}
		return directions
	}
	switch dim {
	case 1:
		return nil
	case 2:
		var angles []float64
		for _, landmark := range landmarks {
			angles = append(angles, math.Atan2(landmark[1], landmark[0]))
		}
		return [][][]float64{circle(sphere.Axis(2, 0), sphere.Axis(2, 1), 360, angles...)}
	}
	var circles [][][]float64
	key := f.Chain.Key("circles")
	starts := [][]float64{key.Named("first").Direction(dim), key.Named("second").Direction(dim)}
	for i, u := range append(starts, landmarks[:min(len(landmarks), 6)]...) {
		circles = append(circles, circle(u, sphere.Across(u, key.Derive(uint64(i)).Direction(dim)), 48, 0))
	}
	return circles
}

// jumpsBetween halves an arc until the field on it is straight, or it is too short to halve.
func (f *Field) jumpsBetween(a, b Velocity, budget *int) ([][]float64, error) {
	direction := sphere.Between(a.Direction, b.Direction)
	if sphere.Distance(a.Direction, b.Direction) <= f.Resolution {
		if a.Difference(b) > f.Threshold {
			return [][]float64{direction}, nil
		}
		return nil, nil
	}
	if *budget--; *budget < 0 {
		return nil, ErrUnreadable
	}
	middle, err := f.At(direction)
	if middle.Costly {
		*budget -= 200
	}
	if err != nil || bend(a, middle, b) <= f.Threshold/2 {
		return nil, err
	}
	// Both halves: in one whose ends agree, a smooth turn may have undone a jump.
	first, err := f.jumpsBetween(a, middle, budget)
	if err != nil {
		return nil, err
	}
	second, err := f.jumpsBetween(middle, b, budget)
	return append(first, second...), err
}

// bend is how far the middle reading lies from the mean of the outer two.
func bend(a, middle, b Velocity) float64 {
	if !a.Moves() || !middle.Moves() || !b.Moves() {
		return a.Difference(middle) + middle.Difference(b)
	}
	mean := floats.AddTo(make([]float64, len(a.Heading)), a.Heading, b.Heading)
	floats.Scale(0.5, mean)
	return sphere.Distance(mean, middle.Heading) + math.Abs((a.LogSpeed+b.LogSpeed)/2-middle.LogSpeed)
}
