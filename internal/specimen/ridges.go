package specimen

// ridgeBeta is for a ridge on which log π has the slope rᵍ, and falls by (rʷy)ᵏ at a distance y to the side.
// A random walk moves by a step of order 1 when its proposal lands in the well, once in rʷ steps.
// If g < 0 each move gains rᵍ on average, so β = w − g.
// If g > 0 each move inward pays for a rise of rᵍ, which widens the well by r^(g/k), so β = w − g/k.
func ridgeBeta(w, k, g float64) float64 {
	if g < 0 {
		return w - g
	}
	return w - g/k
}

// banana: on V = b·Uᵐ = r the well is 1/Uᵐ⁻¹ wide, so w = 1 − 1/m. The prior −U^q has the slope r^(q/m − 1).
func banana(d *draft) Answer {
	shape := pick(d, [2]float64{2, 2}, [2]float64{2, 2}, [2]float64{3, 2}, [2]float64{4, 2}, [2]float64{4, 4}, [2]float64{3, 4})
	m, q := shape[0], shape[1]
	d.density(2, "-(V - %g*U^%g)^2/2 - (U/%g)^%g/2", d.around(0.2, 1), m, d.around(0.7, 1.5), q)
	if d.IntN(5) == 0 { // the gradient beside the ridge grows without bound, and overshoots
		d.use("mala", "hmc", "nuts")
		return frozen
	}
	d.use("rwm")
	return subgeometric(ridgeBeta(1-1/m, 2, q/m-1))
}

// cross: on the axis U = r, the term U^2a·V^2b gives k = 2b and w = a/b, and the prior gives g = 1. With a ≥ b that axis is the slower.
func cross(d *draft) Answer {
	shape := pick(d, [2]float64{1, 1}, [2]float64{1, 1}, [2]float64{1, 1}, [2]float64{2, 2}, [2]float64{2, 1})
	a, b := shape[0], shape[1]
	d.density(2, "-(U^2 + V^2 + %g*U^%g*V^%g)/2", d.around(0.3, 3), 2*a, 2*b)
	if a > 1 || d.IntN(2) == 0 {
		d.use("rwm")
		return subgeometric(ridgeBeta(a/b, 2*b, 1))
	}
	// A move of one coordinate follows an axis freely, since V = 0 is in the well at every U.
	if d.use("mwg"); d.IntN(2) == 0 {
		d.turning = mustNotTurn
		return geometric(0)
	}
	// Across the axes, a move is taken only if it is shorter than 1/r, once in r steps. It then has a fixed bias, so the speed is r⁻².
	d.turning, d.padding = mustTurn, min(d.padding, 2)
	return subgeometric(2)
}

// funnel: at V = −r the neck is exp(−r/2) wide, and a step of fixed size is taken about that often.
func funnel(d *draft) Answer {
	width := d.between(1, 3)
	if d.density(2, "-(V/%g)^2/2 - V/2 - U^2*exp(-V)/2", width); d.IntN(2) == 0 {
		d.density(3, "-(V/%g)^2/2 - V - (U^2 + W^2)*exp(-V)/2", width)
	}
	d.use("rwm", "rwm", "mala", "barker", "hmc", "nuts")
	if d.IntN(4) > 0 {
		return frozen
	}
	// With U integrated out, the mass at V → −∞ goes like exp(a·V).
	a := pick(d, -1.0, 1) * d.around(0.1, 1)
	if d.density(2, "%g*V - 3*log1p_exp(V) - V/2 - U^2*exp(-V)/2", a); a < 0 {
		return improper
	}
	return frozen
}

// pole: |u|^−a has finite mass in k dimensions if a < k. A move from the distance ε is taken with a probability near εᵃ,
// so no geometric rate holds. The padding draws the pole out to any radius, and without it the tails are quick, so β is not judged.
func pole(d *draft) Answer {
	dim, share := 1+d.IntN(2), d.between(0.1, 0.9)
	answer := frozen
	if answer.AnyBeta = true; d.IntN(4) == 0 {
		share, answer = share+1, improper
	}
	d.density(dim, "-%g/2*log(%s) - %[2]s/2", short(share*float64(dim)), squares(dim))
	d.use("rwm", "rwm", "mala")
	return answer
}
