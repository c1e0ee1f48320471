package scalar

// branchSeries is Lambert's W near x = −1/e, in p = ±√(2(1 + e·x)).
var branchSeries = []float64{-1, 1, -1.0 / 3, 11.0 / 72, -43.0 / 540, 769.0 / 17280, -221.0 / 8505, 680863.0 / 43545600, -1963.0 / 204120}

// branchDistance is |p|. It lets x be −1/e after rounding.
func branchDistance(x *node) *node {
	square := x.Mul(x.Number(1).Exp()).Plus(1).Times(2)
	return square.Plus(0x1p-51).Select(square.Abs(), square).Sqrt()
}

// lambert improves a guess by Newton's steps, except next to the branch point, where the series is better.
func lambert(p, guess *node, step func(w *node) *node) *node {
	series := polynomial(branchSeries, p)
	w := p.Abs().Plus(-0.75).Select(guess, series)
	for range 5 {
		w = step(w)
	}
	return p.Abs().Plus(-0.03125).Select(w, series)
}

func lambertW0(x *node) *node {
	l := x.Log1p()
	guess := l.Mul(oneMinus(l.Log1p().Div(l.Plus(2)))) // Winitzki's
	return lambert(branchDistance(x), guess, func(w *node) *node {
		image := x.Mul(w.Neg().Exp())
		return image.Mul(w.Plus(1)).Div(image.Plus(1))
	})
}

func lambertWm1(x *node) *node {
	l := x.Neg().Log()
	return lambert(branchDistance(x).Neg(), l.Sub(l.Neg().Log()).Plus(-0.25), func(w *node) *node {
		return l.Sub(w.Neg().Log()).Plus(1).Mul(w.Div(w.Plus(1)))
	})
}
