package specimen

import (
	"fmt"
	"math"

	"github.com/fluidlim/fluidlim/stability"
)

// A family draws a density and a sampler, and returns the answer.
//
// The padding never changes one: it is proper, and each sampler leaves it in a time of order r or less.
// Where β is negative the sampler contracts the padding, which is quicker still.
type family struct {
	name string
	draw func(*draft) Answer
}

var families = []family{
	{"normal", normal}, {"banana", banana}, {"flat ridge", flatRidge}, {"light tail", lightTail}, {"student", student},
	{"faces", faces}, {"cross", cross}, {"overshoot", overshoot}, {"wide prior", widePrior}, {"weibull", weibull},
	{"too heavy", tooHeavy}, {"mixture", mixture}, {"funnel", funnel}, {"log scale", logScale}, {"flat cone", flatCone},
	{"product tails", productTails}, {"contraction", contraction}, {"pole", pole}, {"steep tail", steepTail}, {"independence", independence},
}

func geometric(beta float64) Answer {
	return Answer{Ergodicity: stability.Geometric, Beta: beta, Proper: true}
}

func subgeometric(beta float64) Answer {
	return Answer{Ergodicity: stability.Subgeometric, Beta: beta, Proper: true}
}

var (
	frozen    = subgeometric(math.NaN())
	explosive = Answer{Ergodicity: stability.NotErgodic, Beta: math.NaN(), Proper: true}
	improper  = Answer{Ergodicity: stability.NotErgodic, Beta: math.NaN()}
)

// uneven is a normal whose first coordinate has unit width, and whose others are up to so much wider.
func (d *draft) uneven(widest float64) {
	d.density(2+d.IntN(2), "-U^2/2 - (V/%g)^2/2", d.around(1, widest))
	if d.dim == 3 {
		d.logPDF += fmt.Sprintf(" - (W/%g)^2/2", d.around(1, widest))
	}
}

// normal: far out the slope is steep everywhere, so a bounded step goes downhill at a fixed speed.
func normal(d *draft) Answer {
	d.uneven(100)
	d.use("rwm", "rwm", "mwg", "barker", "malta")
	return geometric(0)
}

// widePrior is a normal too, though one direction looks flat out to 1e3 or 1e9.
func widePrior(d *draft) Answer {
	d.density(2, "-U^2/2 - (V/%g)^2/2", d.around(1e3, 1e9))
	d.use("rwm", "rwm", "malta")
	return geometric(0)
}

// contraction: on a normal of width s, a step multiplies u by 1 − σ²/2s², or by cos Lθ with cos θ = 1 − σ²/2s² and Lθ < π.
// The log ratio is σ²(u² − u′²)/8s⁴, so a move inward is taken. nuts picks a point on the same ellipse.
func contraction(d *draft) Answer {
	d.uneven(10)
	d.use("ula", "mala", "hmc", "nuts")
	return geometric(-1)
}

// overshoot: with σ > 2s that factor is below −1. Without a test the chain explodes. With one, the log ratio is −c·u² on the narrow axis.
func overshoot(d *draft) Answer {
	name := d.use("ula", "ula", "mala", "hmc")
	d.density(2, "-(U/%g)^2/2 - (V/%g)^2/2", short(d.step/(2+d.around(0.05, 2))), d.around(1, 3))
	if name == "ula" {
		return explosive
	}
	return frozen
}

// lightTail: for 1 < p < 2 a Langevin step is r^(p−1) long, is taken, and halves r in r^(2−p) steps.
func lightTail(d *draft) Answer {
	dim, p := 1+d.IntN(3), d.between(1.15, 1.85)
	d.density(dim, "-(1 + %s)^(%g/2)", squares(dim), p)
	switch d.use("rwm", "barker", "mala", "ula", "hmc") {
	case "rwm", "barker":
		return geometric(0)
	}
	return geometric(1 - p)
}

// steepTail: for p > 2 a step of r^(p−1) overshoots by ever more (Roberts and Tweedie, 1996), unless it is bounded.
func steepTail(d *draft) Answer {
	dim := 1 + d.IntN(3)
	d.density(dim, "-(1 + %s/4)^(%g/2)", squares(dim), d.between(2.5, 6))
	switch d.use("rwm", "malta", "barker", "ula", "ula", "mala", "hmc", "nuts") {
	case "barker": // turned, it slides where the curvature grows without bound, and the answer is not known
		d.turning = mustNotTurn
		return geometric(0)
	case "rwm", "malta":
		return geometric(0)
	case "ula":
		return explosive
	}
	return frozen
}

// logScale is the logarithm of a gamma variable. It is log-concave, with a fixed slope on one side and a wall on the other, which a gradient overshoots.
func logScale(d *draft) Answer {
	d.density(1, "%g*U - exp(U)", d.around(0.5, 5))
	if d.use("rwm", "rwm", "malta", "mala") == "mala" {
		return frozen
	}
	return geometric(0)
}

// faces: a product of Laplace laws. On a face as off it, each coordinate that is far out has a fixed slope, and so a fixed speed.
func faces(d *draft) Answer {
	dim := 2 + d.IntN(2)
	d.density(dim, "-%s", sum(dim, func(u string) string { return fmt.Sprintf("%g*abs(%s)", d.around(0.5, 2), u) }))
	d.use("rwm", "rwm", "mwg", "malta")
	return geometric(0)
}

// weibull: the slope is r^(p−1), and on a gentle slope every sampler drifts in proportion to it. Of a product, the least p counts.
func weibull(d *draft) Answer {
	dim, p := 1+d.IntN(3), d.between(0.2, 0.85)
	if d.density(dim, "-(1 + %s)^(%g/2)", squares(dim), p); d.IntN(3) == 0 {
		d.density(2, "-(1 + U^2)^(%g/2) - (1 + V^2)^(%g/2)", p, d.between(p, 1))
	}
	d.use("rwm", "rwm", "mwg", "mala", "ula", "barker", "hmc")
	return subgeometric(1 - p)
}

// student: the mass beyond r is r^−ν, which is finite however small ν is. The slope is of order 1/r, so the chain diffuses, and takes r² steps.
func student(d *draft) Answer {
	dim, nu := 1+d.IntN(3), d.around(0.1, 10)
	d.density(dim, "-(%g + %d)/2*log1p(%s/%g)", nu, dim, squares(dim), max(nu, 1))
	d.use("rwm", "rwm", "mwg", "mala", "barker", "hmc", "nuts")
	return subgeometric(1)
}

// productTails: as student, with the mass on the axes, where no ray meets it.
func productTails(d *draft) Answer {
	dim := 2 + d.IntN(2)
	d.density(dim, "-%s", sum(dim, func(u string) string { return fmt.Sprintf("(%g + 1)/2*log1p(%s^2)", d.around(0.3, 6), u) }))
	d.use("rwm", "rwm", "mwg", "mala", "barker")
	return subgeometric(1)
}

// tooHeavy: the mass within r grows like r^ε, in all of u or along one axis.
func tooHeavy(d *draft) Answer {
	dim, excess := 1+d.IntN(3), d.around(0.05, 0.8)
	if d.density(dim, "-(%d - %g)/2*log1p(%s)", dim, excess, squares(dim)); d.IntN(3) == 0 {
		d.density(2, "-(1 - %g)/2*log1p(U^2) - %g*log1p(V^2)", excess, d.between(1, 3))
	}
	d.use("rwm", "rwm", "mwg", "mala", "hmc")
	return improper
}

// flatRidge: for each V the integral over U is the same, or in the last form grows.
func flatRidge(d *draft) Answer {
	d.density(2, pick(d, "-%g*U^2 + 0*V", "-%g*abs(U) + 0*V", "-(V - %g*U^2)^2", "-(U - %g*sqrt(1 + V^2))^2", "-%g*U^2/sqrt(1 + V^2)"), d.around(0.3, 1))
	d.use("rwm", "rwm", "mwg", "mala", "nuts")
	return improper
}

// flatCone is a logistic regression on separated data: the likelihood tends to 1 on the cone |V| < a·U.
func flatCone(d *draft) Answer {
	d.density(2, "-log1p_exp(V - %g*U) - log1p_exp(-V - %[1]g*U)", d.around(0.05, 3))
	d.use("rwm", "rwm", "barker", "mala", "nuts")
	return improper
}

// mixture: the heavier term takes over far out, on all rays or on its own ridge. Where two normals tie, the density has a trough, which repels.
func mixture(d *draft) Answer {
	d.use("rwm")
	first := fmt.Sprintf("-(%g*U^2 + V^2)/2", d.around(1, 16))
	second := fmt.Sprintf("((U - %g)^2 + %g*V^2)", d.between(0.1, 2), d.around(2, 16))
	switch p := d.between(0.3, 0.8); d.IntN(5) {
	case 0:
		d.density(2, "log_sum_exp(%s, -(1 + %s)^(%g/2))", first, second, p)
		return subgeometric(1 - p)
	case 1:
		d.density(2, "log_sum_exp(%s, -%g*log1p(%s))", first, d.between(1.5, 4), second)
		return subgeometric(1)
	case 2:
		d.density(2, "log_sum_exp(%s, -(V - U^2)^2 - U^2/%g)", first, d.around(1, 9))
		return subgeometric(0.5)
	}
	d.density(2, "log_sum_exp(%s, -%s/2)", first, second)
	return geometric(0)
}

// independence: the weight π/q is bounded if the proposal is wider than the target in every direction, and then
// the chain is uniformly ergodic. Otherwise it is not geometric (Mengersen and Tweedie, 1996), and leaves r in exp(c·r²) steps.
func independence(d *draft) Answer {
	d.use("independence")
	d.step = d.between(1.3, 2)
	if d.IntN(3) == 0 {
		d.density(2, "-U^2/2 - (V/%g)^2/2", short(d.step*d.between(1.2, 3)))
		return frozen
	}
	d.density(2, "-U^2/2 - (V/%g)^2/2", d.between(0.3, 1))
	return geometric(-1)
}
