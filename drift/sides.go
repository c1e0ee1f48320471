package drift

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/sphere"
)

// A Neighbourhood is the field at a direction and just around it.
type Neighbourhood struct {
	Centre Velocity
	// Sides has one velocity for each value that the field takes nearby.
	Sides []Velocity
	// Regular means that the field is continuous here: the direction is in the cone O.
	Regular bool
}

// Sides reads the field all around a direction.
func (f *Field) Sides(direction []float64) (Neighbourhood, error) {
	centre, err := f.At(direction)
	if err != nil || len(direction) == 1 {
		return Neighbourhood{centre, []Velocity{centre}, true}, err
	}
	n := Neighbourhood{Centre: centre}
	pairs := 1
	if len(direction) > 2 {
		pairs = 8
	}
	for i := range pairs {
		across := sphere.Across(direction, f.Chain.Key("sides").Derive(uint64(i)).Direction(len(direction)))
		for _, sign := range []float64{1, -1} {
			v, err := f.At(sphere.Nudge(direction, sign*f.beside, across))
			if err != nil {
				return n, err
			}
			if !slices.ContainsFunc(n.Sides, func(side Velocity) bool { return side.Difference(v) <= f.Threshold }) {
				n.Sides = append(n.Sides, v)
			}
		}
	}
	n.Regular = len(n.Sides) == 1 && centre.Difference(n.Sides[0]) <= f.Threshold
	return n, nil
}

// Exits returns the field a little way along each side whose flow leads away
// from the centre. None means that the centre attracts; several, that it repels.
func (f *Field) Exits(n Neighbourhood) ([]Velocity, error) {
	var exits, radial []Velocity
	for i, side := range n.Sides {
		if !side.Moves() {
			continue
		}
		turning := side.Turning()
		if floats.Norm(turning, 2) < 1e-8 {
			radial = append(radial, side)
			continue
		}
		onward, err := f.At(sphere.Nudge(side.Direction, f.onward, sphere.Unit(turning)))
		if err != nil {
			return nil, err
		}
		if Nearest(n.Sides, onward) == i && floats.Dot(side.Heading, onward.Heading) > 0 {
			exits = append(exits, onward)
		}
	}
	// A side that runs along the ray holds no chain for long, if another leads away.
	if exits == nil {
		return radial, nil
	}
	return exits, nil
}

// Nearest returns the index of the velocity that is most like v.
func Nearest(velocities []Velocity, v Velocity) int {
	differences := make([]float64, len(velocities))
	for i, w := range velocities {
		differences[i] = w.Difference(v)
	}
	return floats.MinIdx(differences)
}

// Bisect looks for a jump between two readings, always in the half that
// changes more. It returns readings on both sides of one, if it finds one.
func (f *Field) Bisect(a, b Velocity) (before, after Velocity, found bool, err error) {
	for a.Difference(b) > f.Threshold {
		if sphere.Distance(a.Direction, b.Direction) <= f.Resolution {
			return a, b, true, nil
		}
		middle, err := f.At(sphere.Between(a.Direction, b.Direction))
		if err != nil {
			return a, b, false, err
		}
		if a.Difference(middle) >= middle.Difference(b) {
			b = middle
		} else {
			a = middle
		}
	}
	return a, b, false, nil
}
