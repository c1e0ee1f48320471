package tail

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/internal/sphere"
)

// A crest is a point on its way to a local maximum of log π, on a sphere, on a plane or in the whole space.
//
// Each row of its basis is about as long as the density is wide in that
// direction. Curvature is measured across those lengths, so a width of 1e-9
// beside one of 1e6 costs no digits, and a kink is no obstacle.
type crest struct {
	z      []float64
	radius float64   // of the sphere, or the distance of the plane; 0 for the whole space
	normal []float64 // of the plane; nil for a sphere
	reach  float64   // the longest that a row may be
	basis  *mat.Dense
	height float64
	slopes []float64 // along each row, at the last survey
}

func newCrest(z, normal []float64, radius, reach float64) *crest {
	c := &crest{z: z, normal: normal, radius: radius, reach: reach}
	dim, skipped := len(z), -1
	if radius > 0 {
		skipped = floats.MaxIdx(floats.MulTo(make([]float64, dim), c.outward(z), c.outward(z)))
	}
	var rows []float64
	for i := range dim {
		if i != skipped {
			rows = append(rows, sphere.Scaled(min(1, reach), sphere.Axis(dim, i))...)
		}
	}
	if rows != nil {
		c.basis = mat.NewDense(len(rows)/dim, dim, rows)
	}
	c.moveTo(z)
	return c
}

func (c *crest) rows() int {
	if c.basis == nil {
		return 0
	}
	return c.basis.RawMatrix().Rows
}

func (c *crest) clone() *crest {
	copied := *c
	if c.basis != nil {
		copied.basis = mat.DenseCopyOf(c.basis)
	}
	return &copied
}

// moved is z + length·direction, carried back to the sphere.
func (c *crest) moved(length float64, direction []float64) []float64 {
	return c.projected(floats.AddScaledTo(make([]float64, len(c.z)), c.z, length, direction))
}

func (c *crest) projected(z []float64) []float64 {
	if c.radius == 0 {
		return z
	} else if c.normal != nil {
		return floats.AddScaledTo(make([]float64, len(z)), z, c.radius-floats.Dot(z, c.normal), c.normal)
	}
	return sphere.Scaled(c.radius/floats.Norm(z, 2), z)
}

// outward is the unit vector that leaves the surface at a point.
func (c *crest) outward(z []float64) []float64 {
	if c.normal != nil {
		return c.normal
	}
	return sphere.Unit(z)
}

// moveTo turns the basis with the point, so that it stays tangent and keeps its volume.
func (c *crest) moveTo(z []float64) {
	from := c.outward(c.z)
	if c.z = c.projected(z); c.radius == 0 {
		return
	}
	to := c.outward(c.z)
	midway := floats.AddTo(make([]float64, len(z)), from, to)
	for k := range c.rows() {
		row := c.basis.RawRowView(k)
		floats.AddScaled(row, -floats.Dot(row, to)/max(1+floats.Dot(from, to), 0.1), midway)
		floats.AddScaled(row, -floats.Dot(row, to), to)
	}
}

// stepLengths are tried along Newton's direction, all in one batch.
var stepLengths = []float64{1, 2, 6, 24, 0.5, 0.2, 0.05, 0.005}

// settledGain is the rise in log π, and settledWidth the factor in a width, below which a crest is found.
const settledGain, settledWidth = 1e-3, 1.15

// climb reports whether it reached a maximum within so many rounds, and how many it took.
func (g *gauge) climb(c *crest, rounds int) (found bool, taken int) {
	if c.height = g.height(c.z)[0]; c.rows() == 0 || math.IsInf(c.height, -1) {
		return !math.IsInf(c.height, -1), 0
	}
	calm := 0
	for round := 1; round <= rounds; round++ {
		candidates, direction, reshaped := g.survey(c)
		if direction == nil {
			return false, round
		}
		for _, length := range stepLengths {
			candidates = append(candidates, c.moved(length, direction))
		}
		heights := g.height(candidates...)
		best := floats.MaxIdx(heights)
		gain := heights[best] - c.height
		if gain > 0 {
			c.moveTo(candidates[best])
			c.height = heights[best]
		}
		if calm++; gain > settledGain+1e-15*math.Abs(c.height) || !g.HasPole && c.sharpen() {
			calm = 0
		}
		// The widths beside a wall may never settle, and the volume does not need them to.
		if calm > 0 && !reshaped || calm >= 8 {
			return true, round
		}
	}
	return false, rounds
}

// sharpen shortens each row along which the point is still on a steep slope, and reports whether there was one.
// No step gains then, because the peak of a heavy tail is far narrower than the ends of the row show.
func (c *crest) sharpen() (sharpened bool) {
	for k, slope := range c.slopes {
		if math.Abs(slope) > 4 {
			floats.Scale(2/math.Abs(slope), c.basis.RawRowView(k))
			sharpened = true
		}
	}
	return sharpened
}

// survey reads the slopes at the ends of each row, and fits the rows to the curvature.
// It returns the highest end, Newton's step, and whether a width changed much.
func (g *gauge) survey(c *crest) (highest [][]float64, direction []float64, reshaped bool) {
	n := c.rows()
	points := [][]float64{c.z}
	for k := range n {
		points = append(points, c.moved(1, c.basis.RawRowView(k)), c.moved(-1, c.basis.RawRowView(k)))
	}
	heights, gradients := g.slope(points)
	if math.IsInf(heights[0], -1) {
		return nil, nil, false
	}
	for i := 0; i < len(points) && c.radius > 0; i++ {
		row, outward := gradients.RawRowView(i), c.outward(points[i])
		floats.AddScaled(row, -floats.Dot(row, outward), outward)
	}
	var slopes, lengths mat.Dense
	slopes.Mul(gradients, c.basis.T())
	lengths.Mul(c.basis, c.basis.T())

	// secant is the fall of the slope along j, over a unit of row k. At an edge of the support it is one-sided.
	secant := func(k, j int) float64 {
		ahead, behind := 2*k+1, 2*k+2
		switch hasAhead, hasBehind := !math.IsInf(heights[ahead], -1), !math.IsInf(heights[behind], -1); {
		case hasAhead && hasBehind:
			return (slopes.At(behind, j) - slopes.At(ahead, j)) / 2
		case hasAhead:
			return slopes.At(0, j) - slopes.At(ahead, j)
		case hasBehind:
			return slopes.At(behind, j) - slopes.At(0, j)
		case j == k:
			return 1e3
		}
		return 0
	}
	curvature := mat.NewSymDense(n, nil)
	for k := range n {
		for j := range k + 1 {
			// A row that runs into a wall spoils its own secants, so the smaller of the pair is the better.
			a, b := secant(k, j), secant(j, k)
			if math.Abs(a) > 4*math.Abs(b)+1 {
				a = b
			} else if math.Abs(b) > 4*math.Abs(a)+1 {
				b = a
			}
			curvature.SetSym(j, k, (a+b)/2+lengths.At(j, k)/c.reach/c.reach)
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(curvature, true) {
		return nil, nil, false
	}
	var vectors, turned mat.Dense
	eigen.VectorsTo(&vectors)
	turned.Mul(vectors.T(), c.basis)

	direction, c.slopes = make([]float64, len(c.z)), make([]float64, n)
	for k, value := range eigen.RawValues() {
		row, size := turned.RawRowView(k), max(math.Abs(value), 1e-4)
		slope := mat.Dot(vectors.ColView(k), slopes.RowView(0))
		floats.AddScaled(direction, slope/size, row)
		// The full correction, size^−½, would swing to and fro on a quartic.
		factor := min(max(math.Pow(size, -0.35), 1e-2), c.reach/floats.Norm(row, 2))
		reshaped = reshaped || factor > settledWidth || factor < 1/settledWidth
		floats.Scale(factor, row)
		c.slopes[k] = factor * slope
	}
	c.basis = &turned
	if length := floats.Norm(direction, 2); length > c.reach {
		floats.Scale(c.reach/length, direction)
	}
	return [][]float64{points[1+floats.MaxIdx(heights[1:])]}, direction, reshaped
}

// align turns the rows to the principal axes, since any mixture of them fits the curvature as well, but not the far
// sides of the section. It returns the least and the greatest width, and the logarithm of the volume of the basis.
func (c *crest) align() (least, greatest, logVolume float64) {
	if c.rows() == 0 {
		return c.reach, c.reach, 0
	}
	var svd mat.SVD
	if !svd.Factorize(c.basis, mat.SVDThinU) {
		return 0, 0, math.NaN()
	}
	var mixtures, aligned mat.Dense
	svd.UTo(&mixtures)
	aligned.Mul(mixtures.T(), c.basis)
	c.basis = &aligned
	values := svd.Values(nil)
	return slices.Min(values), slices.Max(values), sumOfLogs(values)
}

// breadths are ∫π/π(z) along each row. With the volume of the basis they
// give the mass of the section, also where that is lopsided or heavy-tailed.
func (g *gauge) breadths(c *crest) []float64 {
	type side struct {
		row                   int
		sign, at, ratio, next float64
	}
	integrals := make([]float64, c.rows())
	var open []side
	for k := range c.rows() {
		open = append(open, side{k, 1, 0, 1, 0.5}, side{k, -1, 0, 1, 0.5})
	}
	for len(open) > 0 {
		points, ends := make([][]float64, len(open)), make([]float64, len(open))
		for i, s := range open {
			row := c.basis.RawRowView(s.row)
			ends[i] = min(s.next, 2*c.reach/floats.Norm(row, 2))
			points[i] = c.moved(s.sign*ends[i], row)
		}
		var still []side
		for i, height := range g.height(points...) {
			s, ratio := open[i], math.Exp(min(height-c.height, 0))
			// On a spike that stands on a pedestal, as in a mixture, the rows fit the pedestal. So the first step must find the top.
			if s.at == 0 && ratio < 0.05 && s.next > 1e-15 {
				still = append(still, side{s.row, s.sign, 0, 1, s.next / 8})
				continue
			}
			integrals[s.row] += (ends[i] - s.at) * (s.ratio + ratio) / 2
			if ends[i] == s.next && ratio*s.next > 1e-3*integrals[s.row] {
				still = append(still, side{s.row, s.sign, s.next, ratio, max(s.next+min(s.next, 0.5), s.next*math.Sqrt2)})
			}
		}
		open = still
	}
	return integrals
}

func sumOfLogs(values []float64) (total float64) {
	for _, x := range values {
		total += math.Log(x)
	}
	return total
}
