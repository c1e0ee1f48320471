package noise

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// Group is the number of points that a design makes from each base point.
const Group = 4

// A Design is a weighted set of noise vectors whose averages estimate
// expectations. It is immutable.
//
// It is turned to face the direction in which the density rises fastest. Each
// point comes with its opposite, and the accept test's kink across that
// direction falls between points. So where log π is linear over a step, the
// average is a smooth quadrature in one dimension. Any direction is unbiased.
// The designs of a Coordinate law, and of one with Uniforms, are not turned.
type Design struct {
	law     Law
	base    [][]float64 // coordinate 0 runs along the direction
	weights []float64
	axes    []int // of each group, for a Coordinate law
}

// Size is the number of points.
func (d *Design) Size() int { return Group * len(d.base) }

// NewDesign returns a design of that many groups. Without a source of
// randomness it is a midpoint rule; with one, it is shifted and unbiased.
func (l Law) NewDesign(groups int, random *rand.Rand) *Design {
	switch {
	case l.Family == Coordinate:
		return l.newAxisDesign(groups, random)
	case l.Uniforms > 0:
		return l.newHypercube(groups, random)
	}
	shifts := make([]float64, l.Dim+1)
	for j := range shifts {
		switch {
		case random != nil:
			shifts[j] = random.Float64()
		case j == 0:
			shifts[j] = 0.5
		default: // no point lies exactly along the direction, where a ridge would let it pass
			shifts[j] = 1 / math.E
		}
	}
	d, steps := &Design{law: l}, irrationals(l.Dim+1)
	for i := range groups {
		// A lattice: even strata in coordinate 0, and irrational steps in the rest.
		point := make([]float64, l.Dim+1)
		for j := range point {
			_, point[j] = math.Modf(shifts[j] + float64(i)*steps[j])
			point[j] = max(point[j], 1e-17)
		}
		point[0] = (float64(i) + shifts[0]) / float64(groups)
		weight := l.transform(point)
		d.base, d.weights = append(d.base, point), append(d.weights, weight/float64(Group*groups))
	}
	return d
}

// irrationals returns 0, the golden ratio, and then the roots of the primes but 5.
func irrationals(count int) []float64 {
	steps := []float64{0, math.Phi - 1}
	for n := 2; len(steps) < count; n++ {
		if n != 5 && isPrime(n) {
			steps = append(steps, math.Mod(math.Sqrt(float64(n)), 1))
		}
	}
	return steps
}

func isPrime(n int) bool {
	for k := 2; k*k <= n; k++ {
		if n%k == 0 {
			return false
		}
	}
	return true
}

// transform carries a point of the unit cube to the law, and returns its weight.
func (l Law) transform(point []float64) float64 {
	if l.Family == Uniform {
		for j := range point[1:] {
			point[1+j] = 2*point[1+j] - 1
		}
		return 1
	}
	// The length along the direction is sinh(c·u²): dense near the kink at 0, and
	// reaching out to where the tail of the second moment is spent.
	reach, logDensity := 9.0, distuv.UnitNormal.LogProb
	if l.Family == StudentT {
		reach = 9 * math.Pow(10, min(150, 9/max(l.DF-2, 0)))
		logDensity = distuv.StudentsT{Sigma: 1, Nu: l.DF}.LogProb
	}
	u, c := point[0], math.Asinh(reach)
	point[0] = math.Sinh(c * u * u)

	across := 1.0
	if l.Family == StudentT && l.Dim > 1 { // given one coordinate, the rest are t with DF + 1
		across = math.Sqrt(l.DF+point[0]*point[0]) / math.Sqrt(distuv.ChiSquared{K: l.DF + 1}.Quantile(point[l.Dim]))
	}
	for j := 1; j < l.Dim; j++ {
		point[j] = across * distuv.UnitNormal.Quantile(point[j])
	}
	return 4 * c * u * math.Exp(logDensity(point[0])+math.Log(math.Cosh(c*u*u)))
}

// Fill writes the points from number first on, one to a lane, facing a unit
// direction. The rows of draws are as long as weights.
func (d *Design) Fill(direction []float64, first int, draws, weights []float64) {
	lanes := len(weights)
	if d.law.Family == Coordinate {
		clear(draws)
	}
	for lane := 0; lane < lanes; lane += Group {
		i := (first + lane) / Group
		share := 0.5
		switch {
		case d.law.Family == Uniform:
			share = splitChord(d.base[i], direction, draws[lane:], lanes)
		case d.law.Family == Coordinate:
			share = d.fillAxis(i, draws[lane:], lanes)
		case d.law.Uniforms > 0:
			d.fillHypercube(i, draws[lane:], lanes)
		default:
			reflect(d.base[i][:d.law.Dim], direction, draws[lane:], lanes)
		}
		one, other := 2*share*d.weights[i], 2*(1-share)*d.weights[i]
		weights[lane], weights[lane+1], weights[lane+2], weights[lane+3] = one, one, other, other
	}
}

// setGroup writes coordinate j of ±a and ±b.
func setGroup(draws []float64, lanes, j int, a, b float64) {
	group := draws[j*lanes:][:Group]
	group[0], group[1], group[2], group[3] = a, -a, b, -b
}

// reflect writes ±along ± across, where a Householder mirror takes the first axis to ±direction.
func reflect(point, direction, draws []float64, lanes int) {
	pivot := math.Copysign(1, direction[0])
	overlap := floats.Dot(point[1:], direction[1:]) / (1 + math.Abs(direction[0]))
	for j, component := range direction {
		along, across := point[0]*component, point[j]-overlap*component
		if j == 0 {
			across = -overlap * (component + pivot)
		}
		setGroup(draws, lanes, j, along+across, along-across)
	}
}

// splitChord takes the chord of the cube through a point, along direction, and
// writes a point from each side of the kink. It returns the first side's share.
func splitChord(point, direction, draws []float64, lanes int) float64 {
	fraction, inside := point[0], point[1:]
	low, high := math.Inf(-1), math.Inf(1)
	for j, component := range direction {
		if component != 0 {
			centre, reach := -inside[j]/component, 1/math.Abs(component)
			low, high = max(low, centre-reach), min(high, centre+reach)
		}
	}
	kink := max(low, min(-floats.Dot(inside, direction), high))
	for j, component := range direction {
		setGroup(draws, lanes, j, inside[j]+component*(low+fraction*(kink-low)), inside[j]+component*(kink+fraction*(high-kink)))
	}
	return (kink - low) / max(high-low, math.SmallestNonzeroFloat64)
}
