package scalar

import "math"

var others = []*Function{
	binary("log_modified_bessel_first_kind", func(order, x *node) *node {
		return nanIfNegative(logBessel(order, x, false), order.Plus(1), x)
	}),
	binary("modified_bessel_first_kind", modifiedBessel),
	dataOnly("bessel_first_kind").onNumbers(ofOrder(math.Jn)),
	dataOnly("bessel_second_kind").onNumbers(ofOrder(math.Yn)),
	binary("hypergeometric_1F0", func(a, z *node) *node {
		return nanIfNegative(a.Mul(Log1m(z)).Neg().Exp(), oneMinus(z.Abs()))
	}),
	unary("lambert_w0", lambertW0), unary("lambert_wm1", lambertWm1),
}

// maxOrder bounds a recurrence that takes a step, and loses a little, for each order.
const maxOrder = 10_000

func ofOrder(f func(n int, x float64) float64) func(n, x float64) float64 {
	return func(n, x float64) float64 {
		if !(math.Abs(n) <= maxOrder) {
			return math.NaN()
		}
		return f(int(n), x)
	}
}

// LogScaledBessel returns log I(x) − x, for the modified Bessel function I of an order ≥ −1, and x ≥ 0.
func LogScaledBessel(order, x *node) *node { return logBessel(order, x, true) }

// logBessel takes the power series within a radius of 25 in (order, x), and Debye's expansion beyond.
func logBessel(order, x *node, scaled bool) *node {
	order = Where(order.Plus(1), order, order.Neg()) // I₋₁ = I₁
	quarter, sum := x.Square().Times(0.25), x.Number(0)
	for k := 40.0; k > 0; k-- {
		sum = sum.Plus(1).Mul(quarter.Div(order.Plus(k).Times(k)))
	}
	series := MultiplyLog(order, x.Times(0.5)).Sub(LogGammaOfPositive(order.Plus(1))).Add(opaque(sum).Log1p())

	square := order.Square().Add(x.Square())
	radius, correction := square.Sqrt(), x.Number(0)
	for k := len(debye) - 1; k > 0; k-- {
		correction = correction.Add(polynomial(debye[k], order.Square().Div(square))).Div(radius)
	}
	excess := order.Square().Div(radius.Add(x)) // radius − x
	expansion := excess.Sub(order.Mul(opaque(order.Add(excess).Div(x)).Log1p())).Sub(square.Log().Times(0.25)).
		Sub(HalfLogTwoPi(x)).Add(opaque(correction).Log1p())
	if scaled {
		return square.Plus(-25*25).Select(expansion, series.Sub(x))
	}
	return square.Plus(-25*25).Select(expansion.Add(x), series)
}

// debye[k] holds uₖ(p)/pᵏ as a polynomial in p², where uₖ₊₁ = p²(1 − p²)·uₖ′/2 + ∫(1 − 5p²)·uₖ/8.
var debye = func() [][]float64 {
	u := [][]float64{{1}}
	for k := range 13 {
		next := make([]float64, k+2)
		for j, c := range u[k] {
			power := float64(k + 2*j)
			next[j] += c * (power/2 + 1/(8*(power+1)))
			next[j+1] -= c * (power/2 + 5/(8*(power+3)))
		}
		u = append(u, next)
	}
	return u
}()

// modifiedBessel takes a whole order, and x of either sign.
func modifiedBessel(order, x *node) *node {
	n := order.Abs()
	size := logBessel(n, Magnitude(x), false).Exp()
	isEven := Cos(n.Mul(x.Graph().Pi()))
	atZero := n.Select(n.Plus(-1).Select(x.Number(0), x.Times(0.5)), x.Number(1)) // for the slope there
	return x.Select(size, x.Abs().Select(isEven.Select(size, size.Neg()), atZero))
}
