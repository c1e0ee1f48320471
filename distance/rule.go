package distance

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/draw"
	"github.com/fluidlim/fluidlim/internal/noise"
)

// A rule is a quadrature over the noise of one step.
type rule struct {
	points []abscissa
	// The last coins elements of the noise are uniform, and are drawn so many times at each point.
	coins, tosses int
	// cut means that the law has notable mass beyond the points.
	cut bool
}

type abscissa struct {
	noise  []float64
	weight float64
	axis   int  // the one coordinate that moves, or −1
	outer  bool // it is in the outer half of a rule that is cut
}

const (
	// normalReach leaves out a millionth of the noise. That changes the rates of moves by as much, and never π.
	normalReach = 5.3
	mostPoints  = 1 << 17
)

var errFineNoise = obstacle("the step is too wide beside the detail of the target")

// newRule suits a lattice whose spacing is that fraction of the usual one.
func newRule(c *chain.Chain, l lattice, fraction float64) (r rule, err error) {
	if step := c.Model.Step(); step != nil {
		return newOwnRule(step, fraction, c.Key("rule"))
	}
	law, spacing := c.Sampler.Noise(), l.spacing
	if !l.aligned {
		spacing = slices.Repeat([]float64{fraction / [...]float64{1: 16, 2: 3}[law.Dim]}, law.Dim)
	}
	if r.coins, r.tosses = law.Uniforms, 1; r.coins > 0 && l.aligned {
		r.tosses = int(32 / fraction)
	} else if r.coins > 0 {
		r.tosses = int(4 / fraction)
	}
	switch law.Family {
	case noise.Coordinate:
		for axis, odds := range law.Odds {
			line, err := normalPoints(spacing[axis : axis+1])
			if err != nil {
				return r, err
			}
			for _, p := range line {
				z := make([]float64, law.Dim)
				z[axis] = p.noise[0]
				r.points = append(r.points, abscissa{noise: z, weight: odds * p.weight, axis: axis})
			}
		}
	case noise.Uniform:
		r.points, err = latticePoints(spacing, 1+1e-9, func(z []float64) float64 {
			weight := 1.0
			for _, x := range z {
				if math.Abs(x) > 1-1e-9 {
					weight /= 2
				}
			}
			return weight
		})
	case noise.StudentT:
		return newStudentRule(law, spacing)
	default:
		r.points, err = normalPoints(spacing)
	}
	return r, err
}

// newStudentRule reaches as far as is affordable. The tail beyond is taken as refused, which the kernel then checks.
func newStudentRule(law noise.Law, spacing []float64) (r rule, err error) {
	needed := math.Sqrt(law.DF * math.Expm1(2*math.Log(1e6)/law.DF))
	reach := min(needed, [...]float64{1: 1000, 2: 30}[law.Dim])
	r.tosses, r.cut = 1, reach < needed
	r.points, err = latticePoints(spacing, reach, func(z []float64) float64 { return math.Exp(logStudent(law, floats.Dot(z, z))) })
	top, _ := math.Lgamma((law.DF + float64(law.Dim)) / 2)
	bottom, _ := math.Lgamma(law.DF / 2)
	peak := math.Exp(top-bottom) / math.Pow(law.DF*math.Pi, float64(law.Dim)/2) * floats.Prod(spacing)
	for i, p := range r.points {
		if r.cut {
			r.points[i].weight, r.points[i].outer = peak*math.Exp(logStudent(law, floats.Dot(p.noise, p.noise))), floats.Norm(p.noise, 2) > reach/2
		}
	}
	return r, err
}

// logStudent is the log density at a squared length, up to a constant.
func logStudent(law noise.Law, square float64) float64 {
	return -(law.DF + float64(law.Dim)) / 2 * math.Log1p(square/law.DF)
}

func normalPoints(spacing []float64) ([]abscissa, error) {
	return latticePoints(spacing, normalReach, func(z []float64) float64 {
		if square := floats.Dot(z, z); square <= normalReach*normalReach {
			return math.Exp(-square / 2)
		}
		return 0
	})
}

// latticePoints is the trapezoid rule on a cube, with weights that add up to 1.
func latticePoints(spacing []float64, reach float64, density func(z []float64) float64) ([]abscissa, error) {
	cube := [][]float64{{}}
	for _, h := range spacing {
		last := math.Floor(reach / h)
		if !((2*last+1)*float64(len(cube)) <= mostPoints) {
			return nil, errFineNoise
		}
		var longer [][]float64
		for _, z := range cube {
			for k := -last; k <= last; k++ {
				longer = append(longer, append(slices.Clip(z), k*h))
			}
		}
		cube = longer
	}
	var points []abscissa
	total := 0.0
	for _, z := range cube {
		if weight := density(z); weight > 0 {
			points, total = append(points, abscissa{noise: z, weight: weight, axis: -1}), total+weight
		}
	}
	for i := range points {
		points[i].weight /= total
	}
	return points, nil
}

// newOwnRule lists the discrete outcomes. It reads a uniform as Φ(z), which resolves both tails of whatever is drawn from it.
func newOwnRule(step *draw.Step, fraction float64, key noise.Key) (rule, error) {
	a, r := step.Average(), rule{tosses: 1}
	if len(a.Sampled) > 2 {
		design := step.NewDesign(min(int(2048*float64(a.Outcomes())/fraction/fraction), mostPoints), key.Derive(math.Float64bits(fraction)))
		for point := range design.Points() {
			z := make([]float64, step.Noise.Len)
			design.Fill(point, z)
			r.points = append(r.points, abscissa{noise: z, weight: 1 / float64(design.Samples()), axis: -1})
		}
		return r, nil
	}
	scores, err := normalPoints(slices.Repeat([]float64{fraction / [...]float64{1, 32, 4}[len(a.Sampled)]}, len(a.Sampled)))
	if err != nil || len(scores)*a.Outcomes() > 4*mostPoints {
		return r, errFineNoise
	}
	for outcome := range a.Outcomes() {
		for _, p := range scores {
			z := make([]float64, step.Noise.Len)
			a.Outcome(outcome, z)
			for k, i := range a.Sampled {
				if z[i] = p.noise[k]; i >= step.Law.Dim {
					z[i] = math.Erf(z[i] / math.Sqrt2)
				}
			}
			r.points = append(r.points, abscissa{noise: z, weight: p.weight, axis: -1})
		}
	}
	return r, nil
}
