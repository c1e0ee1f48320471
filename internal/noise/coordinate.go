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

// newAxisDesign has a quadrature along every axis, so in many dimensions it has more
// groups than were asked for. A group holds two lengths, and the first one's share of its weight.
func (l Law) newAxisDesign(groups int, random *rand.Rand) *Design {
	const fewest, batch = 8, 32
	perAxis, d := max(fewest, groups/l.Dim), &Design{law: l}
	line := Law{Family: Normal, Dim: 1}.NewDesign(2*perAxis, random)
	for axis, odds := range l.Odds {
		for i := 0; i < len(line.base); i += 2 {
			weight := line.weights[i] + line.weights[i+1]
			d.base = append(d.base, []float64{line.base[i][0], line.base[i+1][0], line.weights[i] / weight})
			d.weights, d.axes = append(d.weights, odds*weight), append(d.axes, axis)
		}
	}
	for len(d.base)%batch != 0 { // points of no weight fill the last batch of lanes
		d.base, d.weights, d.axes = append(d.base, d.base[0]), append(d.weights, 0), append(d.axes, 0)
	}
	return d
}

// fillAxis writes a group into rows of zeros, and returns its first pair's share.
func (d *Design) fillAxis(group int, draws []float64, lanes int) float64 {
	setGroup(draws, lanes, d.axes[group], d.base[group][0], d.base[group][1])
	return d.base[group][2]
}
