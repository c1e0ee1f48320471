package draw

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/law"
	"github.com/fluidlim/fluidlim/internal/wide"
)

// Tails bound how large a random number Y can be. The truth may be lighter.
type Tails struct {
	// |Y| is at most of the order of an exponential variable to this Power: 0 if it is bounded, and ½ for a normal.
	Power float64
	// E|Y|ᵖ is finite for each p below Moments, which is 0 if nothing is known.
	Moments float64
}

var (
	infinity = math.Inf(1)

	boundedTails     = Tails{0, infinity}
	normalTails      = Tails{0.5, infinity}
	exponentialTails = Tails{1, infinity}
	unknownTails     = Tails{infinity, 0}
)

// Light reports whether E exp(c|Y|) is finite for some c > 0.
func (t Tails) Light() bool { return t.Power <= 1 }

// Or bounds the larger of two numbers, and so their sum.
func (t Tails) Or(u Tails) Tails { return Tails{max(t.Power, u.Power), min(t.Moments, u.Moments)} }

// times is Hölder's inequality.
func (t Tails) times(u Tails) Tails { return Tails{t.Power + u.Power, 1 / (1/t.Moments + 1/u.Moments)} }

func (t Tails) toThe(power float64) Tails { return Tails{t.Power * power, t.Moments / power} }

// tailsOf has the laws of unbounded support. Each takes the least value of each of its parameters.
var tailsOf = func() map[string]func(least []float64) Tails {
	moments := func(parameter int, factor float64) func([]float64) Tails {
		return func(least []float64) Tails { return Tails{infinity, factor * least[parameter]} }
	}
	table := map[string]func([]float64) Tails{
		"cauchy":    func([]float64) Tails { return Tails{infinity, 1} },
		"weibull":   func(least []float64) Tails { return exponentialTails.toThe(1 / least[0]) },
		"student_t": moments(0, 1), "frechet": moments(0, 1), "inv_gamma": moments(0, 1), "yule_simon": moments(0, 1),
		"inv_chi_square": moments(0, 0.5), "scaled_inv_chi_square": moments(0, 0.5),
		"loglogistic": moments(1, 1), "pareto": moments(1, 1), "beta_neg_binomial": moments(1, 1), "pareto_type_2": moments(2, 1),
	}
	for _, l := range law.All() {
		switch l.Name {
		case "bernoulli", "bernoulli_logit", "binomial", "binomial_logit", "beta_binomial", "hypergeometric", "discrete_range",
			"beta", "beta_proportion", "von_mises":
		case "skew_normal", "rayleigh":
			table[l.Name] = func([]float64) Tails { return normalTails }
		case "double_exponential", "skew_double_exponential", "logistic", "gumbel", "exp_mod_normal", "exponential", "gamma", "chi_square",
			"poisson", "poisson_log", "neg_binomial", "neg_binomial_2", "neg_binomial_2_log":
			table[l.Name] = func([]float64) Tails { return exponentialTails }
		default:
			if table[l.Name] == nil {
				table[l.Name] = func([]float64) Tails { return unknownTails }
			}
		}
	}
	return table
}()

// widest is the largest range that counts as bounded. A wider one may grow with the state where no [Reach] shows it.
const widest = 1e12

// Tails bounds those of the step from a point. For a black box it is a guess from the extremes of the noise.
func (s *Step) Tails(from []wide.Number) Tails { return s.tailsOver(graph.Exactly(from)) }

func (s *Step) tailsOver(states graph.Enclosure) Tails {
	step := s.marked.Next.Sub(s.Position)
	if s.IsBlackBox() {
		width := func(tail float64) float64 { return s.enclose(step, states, tail, nil)[step].Width() }
		if width(Rare) <= 2.2*width(math.Sqrt(Rare)) {
			return exponentialTails
		}
		return unknownTails
	}
	known, tails := s.enclose(step, states, 0, nil), map[*node]Tails{}
	for _, n := range graph.Order(step) {
		if tails[n] = boundedTails; !n.IsConstant() && known[n].Width() > widest {
			tails[n] = tailsOfNode(n, known, tails)
		}
	}
	return tails[step]
}

// TailsWithin bounds those of the steps from all states with no coordinate past the radius. It
// knows nothing if a step may have a pole there. Of a black box it tries two states near the origin.
func (s *Step) TailsWithin(radius float64) Tails {
	const work, mostBoxes = 20_000, 200
	dim, boxes := s.Position.Len, min(work/s.Cost()+1, mostBoxes)
	if s.IsBlackBox() {
		origin := s.Clamp(make([]float64, dim))
		return s.tailsOver(graph.Between(origin, origin)).Or(s.tailsOver(graph.Between(s.Home(), s.Home())))
	}
	// Intervals forget a condition within its branches, so a box that fails is halved, on a logarithmic scale.
	var over func(low, high []float64) Tails
	over = func(low, high []float64) Tails {
		if tails := s.tailsOver(graph.Between(low, high)); tails.Moments > 0 || boxes <= 0 {
			return tails
		}
		widths, upper, lower := make([]float64, dim), slices.Clone(high), slices.Clone(low)
		for i := range widths {
			widths[i] = math.Asinh(high[i]) - math.Asinh(low[i])
		}
		i := floats.MaxIdx(widths)
		middle := max(low[i], min(math.Sinh(math.Asinh(low[i])+widths[i]/2), high[i]))
		upper[i], lower[i], boxes = middle, middle, boxes-2
		return over(low, upper).Or(over(lower, high))
	}
	return over(s.Clamp(slices.Repeat([]float64{-radius}, dim)), s.Clamp(slices.Repeat([]float64{radius}, dim)))
}

func tailsOfNode(n *node, known map[*node]graph.Enclosure, tails map[*node]Tails) Tails {
	if n.Op == graph.Input {
		if math.IsInf(known[n].Width(), 1) {
			return normalTails
		}
		return boundedTails
	}
	if m, ok := markOf(n); ok {
		return m.tails(known)
	}
	u, v := n.Args[0], n.Args[len(n.Args)-1]
	switch n.Op {
	case graph.Mul:
		return tails[u].times(tails[v])
	case graph.Div:
		if keepsClearOfZero(known[v]) {
			return tails[u]
		}
	case graph.Sqrt:
		return tails[u].toThe(0.5)
	case graph.Pow:
		if power, _ := n.Rat.Float64(); power > 0 {
			return tails[u].toThe(power)
		}
	case graph.Exp, graph.Expm1:
		if tails[u].Power == 0 {
			return boundedTails
		} else if tails[u].Power < 1 {
			return Tails{infinity, infinity}
		}
	case graph.Log, graph.Log1p: // of what has a moment, if it cannot come near the pole
		if low := slices.Min(lows(known[n])); tails[u].Moments > 0 && !math.IsInf(low, -1) {
			return exponentialTails
		}
	case graph.Select:
		return tails[n.Args[1]].Or(tails[v])
	default: // sums, rounding, and what only moves elements about
		worst := boundedTails
		for _, arg := range n.Args {
			worst = worst.Or(tails[arg])
		}
		return worst
	}
	return unknownTails
}

func lows(e graph.Enclosure) []float64 {
	values := make([]float64, len(e.Low))
	for i := range values {
		values[i], _ = e.Ends(i)
	}
	return values
}

func keepsClearOfZero(e graph.Enclosure) bool {
	for i := range e.Low {
		if e.Low[i].Sign()*e.High[i].Sign() <= 0 {
			return false
		}
	}
	return true
}

// tails are the law's own, unless a parameter is itself random and can reach the edge of its domain.
func (m mark) tails(known map[*node]graph.Enclosure) Tails {
	least := make([]float64, len(m.parameters))
	for i, parameter := range m.parameters {
		e, domain := known[parameter], m.law.Parameters[i].Domain
		if least[i] = slices.Min(lows(e)); math.IsInf(e.Width(), 1) || domain == law.Positive && !(least[i] > 1/widest) && e.Width() > 0 {
			return unknownTails
		}
	}
	if tailsOf[m.law.Name] == nil {
		return boundedTails
	}
	return tailsOf[m.law.Name](least)
}
