package noise

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/kernel"
)

// A coordinateChoice puts each lane's normal draw in the row that its uniform picks.
type coordinateChoice struct {
	bounds          []float64 // between the coordinates' shares of (0, 1)
	uniform, normal []float64
	places          []int // that the latest draws filled
}

func newCoordinateChoice(l Law, lanes int) *coordinateChoice {
	bounds := floats.CumSum(make([]float64, l.Dim), l.Odds)[:l.Dim-1]
	return &coordinateChoice{bounds, kernel.NewRows(lanes), kernel.NewRows(lanes), make([]int, lanes)}
}

func (c *coordinateChoice) apply(draws []float64) {
	for _, place := range c.places {
		draws[place] = 0
	}
	for lane, u := range c.uniform {
		row, _ := slices.BinarySearch(c.bounds, (u+1)/2)
		c.places[lane] = row*len(c.uniform) + lane
		draws[c.places[lane]] = c.normal[lane]
	}
}

// newAxisDesign has a quadrature along every axis, so in many dimensions it has more groups than were asked for.
func (l Law) newAxisDesign(groups int, random *rand.Rand) *Design {
	const fewest, batch = 16, 32
	perAxis, d := max(fewest, groups/l.Dim), &Design{law: l}
	line := Law{Family: Normal, Dim: 1}.NewDesign(perAxis, random)
	for axis, odds := range l.Odds {
		for i, point := range line.base {
			d.base, d.weights, d.axes = append(d.base, point), append(d.weights, odds*line.weights[i]), append(d.axes, axis)
		}
	}
	for len(d.base)%batch != 0 { // points of no weight fill the last batch of lanes
		d.base, d.weights, d.axes = append(d.base, line.base[0]), append(d.weights, 0), append(d.axes, 0)
	}
	return d
}

func (d *Design) fillAxis(group int, draws []float64, lanes int) {
	for j := range d.law.Dim {
		setGroup(draws, lanes, j, 0, 0)
	}
	setGroup(draws, lanes, d.axes[group], d.base[group][0], d.base[group][0])
}
