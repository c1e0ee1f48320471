package draw

import (
	"math"
	"sync"
)

// A table interpolates a continuous quantile in logit(u), which is far quicker than
// a search. Each piece is fitted when it is first met, and kept only if it is accurate.
type table struct {
	quantile func(u float64) float64
	pieces   [2 * tableReach * piecesPerUnit]struct {
		fit    sync.Once
		values []float64 // at the Chebyshev points; nil if they do not serve
	}
}

const tableReach, piecesPerUnit, tableDegree, tableTolerance = 12, 2, 8, 1e-10

// chebyshev has the points on [0, 1], and their barycentric weights.
var chebyshev = func() (nodes [tableDegree + 1]struct{ at, weight float64 }) {
	for k := range nodes {
		sin, cos := math.Sincos(math.Pi * (float64(k) + 0.5) / float64(len(nodes)))
		nodes[k].at, nodes[k].weight = (1+cos)/2, sin*float64(1-k%2*2)
	}
	return nodes
}()

func (t *table) at(u float64) float64 {
	place := (math.Log(u/(1-u)) + tableReach) * piecesPerUnit
	if !(place >= 0 && place < float64(len(t.pieces))) {
		return t.quantile(u)
	}
	number := int(place)
	piece := &t.pieces[number]
	if piece.fit.Do(func() { piece.values = t.fit(number) }); piece.values == nil {
		return t.quantile(u)
	}
	return interpolate(piece.values, place-float64(number))
}

func (t *table) fit(number int) []float64 {
	exact := func(x float64) float64 {
		return t.quantile(1 / (1 + math.Exp(tableReach-(float64(number)+x)/piecesPerUnit)))
	}
	values := make([]float64, len(chebyshev))
	for k, node := range chebyshev {
		values[k] = exact(node.at)
	}
	size := max(math.Abs(values[0]), math.Abs(values[tableDegree]))
	for _, x := range []float64{0, 0.41, 1} { // the error peaks at the ends, and between the points
		if !(math.Abs(interpolate(values, x)-exact(x)) <= tableTolerance*size) {
			return nil
		}
	}
	return values
}

func interpolate(values []float64, x float64) float64 {
	var sum, total float64
	for k, node := range chebyshev {
		if x == node.at {
			return values[k]
		}
		weight := node.weight / (x - node.at)
		sum, total = sum+float64(weight*values[k]), total+weight
	}
	return sum / total
}
