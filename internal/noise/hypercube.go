package noise

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// newHypercube is a Latin hypercube of two points to a group: each draw is spread
// evenly over its own quantiles. That suits a step that treats the axes one by
// one, or that no single direction governs.
func (l Law) newHypercube(groups int, random *rand.Rand) *Design {
	shuffle, d := random, &Design{law: l}
	if random == nil {
		shuffle = Key(0).Named("hypercube").Rand()
	}
	for range groups {
		d.base, d.weights = append(d.base, make([]float64, 2*l.Len())), append(d.weights, 1/float64(Group*groups))
	}
	for j := range l.Len() {
		for i, stratum := range shuffle.Perm(2 * groups) {
			within := 0.5
			if random != nil {
				within = random.Float64()
			}
			share := min(max((float64(stratum)+within)/float64(2*groups), 0x1p-53), 1-0x1p-53)
			draw := 2*share - 1
			if j < l.Dim {
				draw = distuv.UnitNormal.Quantile(share)
			}
			d.base[i/2][2*j+i%2] = draw
		}
	}
	return d
}

// fillHypercube writes both points, each followed by the one with the opposite normals and the same uniforms.
func (d *Design) fillHypercube(group int, draws []float64, lanes int) {
	for j := range d.law.Len() {
		a, b := d.base[group][2*j], d.base[group][2*j+1]
		if setGroup(draws, lanes, j, a, b); j >= d.law.Dim {
			draws[j*lanes+1], draws[j*lanes+3] = a, b
		}
	}
}
