// Package noise supplies what a sampler's step consumes: random draws for
// simulation, and weighted quasi-random points for averages.
package noise

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Family is a kind of symmetric law.
type Family int

// The families.
const (
	Normal     Family = iota // independent standard normals
	Uniform                  // on the cube (−1, 1)ᵈ
	StudentT                 // multivariate: a normal vector times √(DF/χ²)
	Coordinate               // a standard normal in one random coordinate, and 0 in the rest
)

// A Law is the distribution of the noise of one step.
type Law struct {
	Family Family
	Dim    int
	DF     float64
	Odds   []float64 // of each Coordinate, adding up to 1
	// Uniforms is the number of draws on (−1, 1) that follow a Normal vector.
	Uniforms int
}

// Len is the number of draws in all.
func (l Law) Len() int { return l.Dim + l.Uniforms }

// Deviations returns the standard deviation of each coordinate.
func (l Law) Deviations() []float64 {
	deviations := slices.Repeat([]float64{math.Sqrt(l.Variance())}, l.Dim)
	for i, odds := range l.Odds {
		deviations[i] = math.Sqrt(odds)
	}
	return deviations
}

// Moments is the supremum of the p with E|Z|ᵖ finite.
func (l Law) Moments() float64 {
	if l.Family == StudentT {
		return l.DF
	}
	return math.Inf(1)
}

// Variance is that of each coordinate that is drawn.
func (l Law) Variance() float64 {
	switch l.Family {
	case Uniform:
		return 1.0 / 3
	case StudentT:
		return l.DF / max(l.DF-2, 0)
	}
	return 1
}

// A Key names a random stream. Streams with different keys are independent.
type Key uint64

// Derive returns the key of the numbered substream.
func (k Key) Derive(number uint64) Key { return Key(mix(mix(uint64(k)) + number)) }

// Named returns the key of the substream for one purpose.
func (k Key) Named(purpose string) Key {
	for _, c := range purpose {
		k = k.Derive(uint64(c))
	}
	return k
}

// mix is one step of SplitMix64, a bijection.
func mix(z uint64) uint64 {
	z += 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Rand returns the key's stream, for scalar draws.
func (k Key) Rand() *rand.Rand {
	return rand.New(rand.NewPCG(uint64(k.Derive(0)), uint64(k.Derive(1))))
}

// Direction returns a uniformly random unit vector.
func (k Key) Direction(dim int) []float64 {
	random, direction := k.Rand(), make([]float64, dim)
	for i := range direction {
		direction[i] = random.NormFloat64()
	}
	floats.Scale(1/floats.Norm(direction, 2), direction)
	return direction
}
