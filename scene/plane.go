package scene

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/stability"
)

// A Point is a position in a plane. On a line, its second coordinate is 0.
type Point = [2]float64

// A Window is the part of a plane that is shown.
type Window struct {
	Low  Point `json:"low"`
	High Point `json:"high"`
}

// Size is the length of one side.
func (w Window) Size(axis int) float64 { return w.High[axis] - w.Low[axis] }

// At returns the point at these shares of the two sides.
func (w Window) At(across, up float64) Point {
	return Point{w.Low[0]*(1-across) + w.High[0]*across, w.Low[1]*(1-up) + w.High[1]*up}
}

// IsSquare reports whether both axes have one scale.
func (w Window) IsSquare() bool { return math.Abs(w.Size(0)/w.Size(1)-1) < 1e-6 }

// A Plane is a slice of the state space, whose axes are two of its coordinates. In one dimension it is the line.
type Plane struct {
	// Names has one name on a line, and otherwise two.
	Names  []string `json:"names"`
	Window Window   `json:"window"`
	// Slice says where the other coordinates are, if there are any.
	Slice string `json:"slice"`
	// Landmark is the finding that the plane goes through, or nil.
	Landmark *Landmark `json:"-"`

	axes    []int
	spans   [][]float64 // the move in the whole space for a unit along each axis
	through []float64
}

// A Landmark is a finding, as it lies in a plane.
type Landmark struct {
	Kind stability.Kind
	// It lies in the Direction, which may be 0. It sets in at From if Begins is set; otherwise From is in the bulk.
	From, Direction Point
	Begins          bool
}

// IsLine reports whether the space has one dimension.
func (p Plane) IsLine() bool { return len(p.Names) == 1 }

// Project returns the plane's coordinates of a state, or of a vector.
func (p Plane) Project(x []float64) (point Point) {
	for k, i := range p.axes {
		point[k] = x[i]
	}
	return point
}

// State is the point of the plane with these coordinates.
func (p Plane) State(point Point) []float64 {
	x := slices.Clone(p.through)
	for k, i := range p.axes {
		floats.AddScaled(x, point[k]-p.through[i], p.spans[k])
		x[i] = point[k]
	}
	return x
}

// Far is the point of the plane as it is seen from far away, where it goes through the origin.
func (p Plane) Far(point Point) []float64 {
	p.through = make([]float64, len(p.through))
	return p.State(point)
}

// A View chooses a plane. The zero value gives the first two coordinates, around the bulk.
type View struct {
	// Names are the two axes: coordinates, or the parameters behind them.
	Names []string
	// Finding, if given, is marked. Unless there are Names, the plane goes through it.
	Finding *stability.Finding
	// Radius, if not 0, shows the square of that half-width about the origin.
	Radius float64
}

// Plane returns the plane of a view.
func (s *Stage) Plane(ctx context.Context, view View) (Plane, error) {
	return model.Guard(ctx, s.chain.Model, func(context.Context) (Plane, error) { return s.plane(view) })
}

func (s *Stage) plane(view View) (p Plane, err error) {
	dim, f := s.chain.Dim(), view.Finding
	if view.Radius != 0 && !(1e-100 <= view.Radius && view.Radius <= 1e100) {
		return p, fault.Inputf("the radius of a figure must be from 1e-100 to 1e100, not %g", view.Radius)
	}
	if p.axes, err = Axes(s.chain.Model, view.Names); err != nil {
		return p, err
	}
	b, err := s.bulk()
	if err != nil {
		return p, err
	}
	if f != nil && !HasPlace(*f) {
		f = nil
	}
	p.through, p.Slice = b.centre, "stay at their medians"
	if !s.HasDensity() {
		p.Slice = "start nearest to 0"
	}
	var lead []float64
	if f != nil && view.Names == nil && dim > 2 {
		lead = s.aim(&p, *f, b)
	}
	for _, i := range p.axes {
		p.Names, p.spans = append(p.Names, s.chain.Model.Parameters()[i]), append(p.spans, sphere.Axis(dim, i))
	}
	if lead != nil {
		p.spans[0] = lead
	}
	if p.Slice = fmt.Sprintf("The other coordinates %s.", p.Slice); dim <= 2 {
		p.Slice = ""
	}
	if f != nil {
		p.Landmark = &Landmark{Kind: f.Kind, From: p.Project(b.centre), Begins: f.From != nil}
		if lead != nil { // in a neck, that is its floor
			p.Landmark.From = p.Project(p.through)
		} else if f.From != nil {
			p.Landmark.From = p.Project(f.From)
		}
		if f.Direction != nil && f.Kind != stability.Multimodal {
			p.Landmark.Direction = p.Project(f.Direction)
		}
	}
	if p.Window = (Window{Point{-view.Radius, -view.Radius}, Point{view.Radius, view.Radius}}); view.Radius == 0 {
		p.Window = p.around(b)
	}
	p.Window = s.withinBounds(p, p.Window, false)
	return p, nil
}

// Worst returns the first of the findings that has a place, or nil.
func Worst(findings []stability.Finding) *stability.Finding {
	if i := slices.IndexFunc(findings, HasPlace); i >= 0 {
		return &findings[i]
	}
	return nil
}

// HasPlace reports whether a finding can be shown in a plane.
func HasPlace(f stability.Finding) bool { return len(f.From)+len(f.Direction) > 0 }

var listedName = regexp.MustCompile(`(?:[^,\[]|\[[^\]]*\]?)+`)

// SplitNames reads a list such as "mu, z[1,2]". It never returns nil.
func SplitNames(list string) []string {
	return append([]string{}, listedName.FindAllString(strings.ReplaceAll(list, " ", ""), -1)...)
}

// Axes returns the coordinates that two names stand for, or the first two if there are no names.
func Axes(m *model.Model, names []string) (axes []int, err error) {
	if names == nil {
		return []int{0, 1}[:min(m.Dim(), 2)], nil
	}
	if len(names) != 2 {
		return nil, fault.Inputf("a plane takes two names, as in mu,tau; found %d", len(names))
	}
	coordinates := m.Parameters()
	for _, name := range names {
		i := slices.Index(coordinates, name)
		if i < 0 && !m.IsChain() {
			q := m.Quantities()
			i = slices.IndexFunc(q.Of, func(k int) bool { return k >= 0 && q.Names[k] == name })
		}
		if i < 0 {
			hint := cmp.Or(fault.Suggest(name, coordinates), "; the coordinates are "+model.ListNames(coordinates))
			return nil, fault.Inputf("the plane's axis %.40q is no coordinate%s", name, hint)
		}
		axes = append(axes, i)
	}
	if axes[0] == axes[1] {
		return nil, fault.Inputf("a plane takes two different coordinates, and both are %s", coordinates[axes[0]])
	}
	return axes, nil
}

// unequal is the ratio of spreads past which equal axes would show the target as a line.
const unequal = 2.5

// around returns a window about the bulk and any landmark.
func (p Plane) around(b bulk) (w Window) {
	centre, half := Point{}, Point{1, 1}
	for k, i := range p.axes {
		low, high, margin := b.low[i], b.high[i], 1.25
		if l := p.Landmark; l != nil && l.Begins {
			low, high, margin = min(low, l.From[k]), max(high, l.From[k]), 1.6
		} else if l != nil {
			margin = 2.5
		}
		if centre[k], half[k] = (low+high)/2, margin*(high-low)/2; math.Abs(b.centre[i]) < 0.05*half[k] && math.Abs(centre[k]) < 0.4*half[k] {
			centre[k], half[k] = 0, max(half[k], -low, high) // a target about the origin gets a window about it
		}
	}
	if larger := max(half[0], half[1]); larger < unequal*min(half[0], half[1]) && !p.IsLine() {
		half = Point{larger, larger}
	}
	for k := range 2 {
		unit := math.Pow10(int(math.Floor(math.Log10(half[k])))) / 4
		half[k] = unit * math.Ceil(half[k]/unit)
		w.Low[k], w.High[k] = centre[k]-half[k], centre[k]+half[k]
	}
	return w
}

// withinBounds slides a window into the state space of a user's own chain, or from far away cuts it to that one's cone.
func (s *Stage) withinBounds(p Plane, w Window, far bool) Window {
	step := s.chain.Model.Step()
	if step == nil {
		return w
	}
	for k, i := range p.axes {
		lower, upper, size := step.Lower[i], step.Upper[i], w.Size(k)/2
		if far {
			if side := step.Side(i); side > 0 {
				w.Low[k] = 0
			} else if side < 0 {
				w.High[k] = 0
			}
		} else if w.Low[k] < lower {
			w.Low[k], w.High[k] = lower, min(lower+size, upper)
		} else if w.High[k] > upper {
			w.Low[k], w.High[k] = max(upper-size, lower), upper
		}
	}
	return w
}
