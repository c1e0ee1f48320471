package law

import (
	"math"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/scalar"
)

var levels = []float64{1e-12, 0.003, 0.31, 0.5001, 0.77, 0.9999, 1 - 1e-11}

func draw(l *Law, u *node, p []*node) float64 {
	switch {
	case l.Quantile != nil:
		return scalar.Values(l.Quantile(u, p))[0]
	case l.FromNormal != nil:
		return scalar.Values(l.FromNormal(scalar.InversePhi(u), p))[0]
	}
	return l.QuantileOnData(u.Values[0], graph.Map(p, func(n *node) float64 { return n.Values[0] }))
}

func lawAt(text string) (l *Law, g *graph.Graph, p []*node) {
	c, g := parseCall(text), graph.New()
	for _, word := range c.words {
		p = append(p, g.Number(number(word)))
	}
	if l = Find(c.name); p == nil {
		for i, a := range l.Parameters {
			p = append(p, g.Number(typical(a.Domain, i+1, 0)))
		}
	}
	return l, g, p
}

// The cdf passes the level between a little before the quantile and a little after it.
func TestQuantilesInvertTheTails(t *testing.T) {
	texts := strings.Split(`gamma .05 2, gamma .25 1, gamma 1000 1, gamma 1e12 3, inv_gamma 1e7 1, beta .25 .25, beta 1000 .25, beta 1000 1000,
		beta .1 1e9, beta 1e10 3e10, student_t .5 0 1, student_t 2000 0 1, student_t .2 0 1, student_t 1e12 0 1, poisson 0, poisson 450, poisson 1e9,
		binomial 2e9 .3, binomial 9 1, binomial 9 0, binomial 300 .99, neg_binomial_2 1e7 .01, neg_binomial_2 3 1e12, neg_binomial_2 40 .5,
		yule_simon .5, von_mises 0 0, von_mises 0 1e8, exp_mod_normal 0 1 1e-6, skew_normal 0 1 -50`, ",")
	for _, l := range All() {
		if l.LogCDF != nil && l.Name != "von_mises" {
			texts = append(texts, l.Name)
		}
	}
	for _, text := range texts {
		l, g, p := lawAt(text)
		var points []float64
		for _, u := range levels {
			y := draw(l, g.Number(u), p)
			before, after := y-1e-10*math.Abs(y)-1e-300, y+1e-10*math.Abs(y)+1e-300
			if l.Discrete {
				before, after = min(y-1, math.Floor(before)), math.Floor(after)
			}
			points = append(points, before, after)
		}
		y := g.Input("y", len(points))
		reached := run([]*node{l.LogCDF(y, p).Sub(l.LogCCDF(y, p))}, func(*node) []float64 { return points })
		for i, u := range levels {
			if !(reached[2*i] <= logit(u)+1e-9 && reached[2*i+1] >= logit(u)-1e-9) {
				t.Errorf("%s: the quantile of %v is near %v, where the logit is %v, not %v", text, u, points[2*i], reached[2*i:][:2], logit(u))
			}
		}
	}
}

func TestQuantilesBySummation(t *testing.T) {
	for _, text := range []string{
		"beta_binomial 10 2.5 .7", "beta_binomial 0 1 1", "beta_binomial 40000 .3 .2", "beta_binomial 40000 900 700", "beta_binomial 40000 2 30",
		"hypergeometric 10 7 12", "hypergeometric 10 7 3", "hypergeometric 50000 400000 300000",
		"beta_neg_binomial 2.5 6 4", "beta_neg_binomial 300 9 40",
	} {
		l, g, p := lawAt(text)
		outcomes := make([]float64, 40001)
		for k := range outcomes {
			outcomes[k] = float64(k)
		}
		logs := run([]*node{l.LogDensity(g.Input("y", len(outcomes)), p)}, func(*node) []float64 { return outcomes })
		for _, u := range levels[:6] {
			want := 0
			for sum := math.Exp(logs[0]); sum < u; sum += math.Exp(logs[want]) {
				want++
			}
			if got := draw(l, g.Number(u), p); got != float64(want) {
				t.Errorf("%s: the quantile of %v is %v, want %d", text, u, got, want)
			}
		}
	}
	// With huge counts these laws come close to simpler ones. Their log probabilities are differences of terms near 1e10.
	for text, want := range map[string]float64{
		"beta_binomial 2e9 2 1": 2e9 * math.Sqrt(0.77), "beta_neg_binomial 1e9 .1 1": 1e9 * (math.Pow(0.23, -10) - 1),
		"beta_neg_binomial 1 .02 1":  math.Pow(0.23/math.Gamma(1.02), -50),
		"hypergeometric 1e9 1e9 1e9": 5e8 + 0.738846849*math.Sqrt(1.25e8),
	} {
		if l, g, p := lawAt(text); !near(draw(l, g.Number(0.77), p), want, 1e-5) {
			t.Errorf("%s: the quantile is %v, want %v", text, draw(l, g.Number(0.77), p), want)
		}
	}
}
