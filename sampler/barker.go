package sampler

import "github.com/fluidlim/fluidlim/internal/graph"

// newBarker is Metropolis-Hastings with the proposal x + Lw. Each wᵢ is Zᵢ with
// probability logistic(Zᵢsᵢ), and −Zᵢ otherwise, for the slope s = L'ℓ.
func newBarker(_ Settings, r rule) (rule, error) {
	r.step, r.law.Uniforms = barker, r.law.Dim
	r.traits = Traits{Gradient: true, Bounded: true, Acceptance: langevinAcceptance}
	return r, nil
}

func barker(scale Scale, from Site, draws *graph.Node) Move {
	z, coins := halves(draws)
	slope := scale.ApplyTranspose(from.Gradient())
	bias := tanhOfHalf(z.Mul(slope)) // P(keep) − P(flip)
	w, mean := bias.Sub(coins).Select(z, z.Neg()), z.Mul(bias)
	end, increment := from.Move(scale.Apply(w))

	// The density of w is that of Z times Π 2·logistic(wᵢsᵢ), and the move back is −w.
	back := w.Mul(scale.ApplyTranspose(end.Gradient())).Neg()
	logRatio := increment.Add(logTilt(back).Sub(logTilt(w.Mul(slope))).Sum())
	// The mean over the coins is the pull: no sample of them would show a bias of 1e-20.
	return Move{Kick: scale.Apply(w.Sub(mean)), Pull: scale.Apply(mean), End: end, Increment: increment, LogRatio: logRatio}
}

func halves(v *graph.Node) (first, second *graph.Node) {
	return v.Gather(graph.Span(0, v.Len/2)), v.Gather(graph.Span(v.Len/2, v.Len))
}

// tanhOfHalf is 2·logistic(t) − 1, with all its digits near 0.
func tanhOfHalf(t *graph.Node) *graph.Node {
	fall := t.Abs().Neg().Expm1()
	size := fall.Div(fall.Plus(2))
	return t.Select(size.Neg(), size)
}

// logTilt is log(2·logistic(t)), with all its digits near 0.
func logTilt(t *graph.Node) *graph.Node {
	return t.Smaller(t.Number(0)).Sub(t.Abs().Neg().Expm1().Times(0.5).Log1p())
}
