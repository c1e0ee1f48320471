package burnin

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/internal/sphere"
)

// On a narrowing ridge moves become too rare to see. The scout then only keeps to the
// ridge until it can read a speed again, and carries a power law back out over that stretch.
const (
	ladderSpan, leastLadderSpan = 100, 6
	// A prediction with a larger relative error is withheld.
	worstDoubt = 0.15
)

// rungs returns the nodes since the start of the ladder at which a speed was read.
func (s *scout) rungs() (rungs []*node) {
	for i := s.ladder; i < len(s.nodes); i++ {
		if n := &s.nodes[i]; !n.blind() {
			rungs = append(rungs, n)
		}
	}
	return rungs
}

func (s *scout) ladderIsLong() bool { return s.rungs()[0].distance > ladderSpan*s.last().distance }

// A powerLaw is log speed = a + b·log(distance/unit), and with a third term + c·unit/distance, which a shift of the ridge's origin adds.
type powerLaw struct {
	unit         float64
	coefficients *mat.VecDense
	covariance   mat.SymDense
	misfit       float64 // χ² for each degree of freedom
}

func (p *powerLaw) terms(distance float64) *mat.VecDense {
	count := p.coefficients.Len()
	return mat.NewVecDense(count, []float64{1, math.Log(distance / p.unit), p.unit / distance}[:count])
}

func (p *powerLaw) at(distance float64) (speed, doubt float64) {
	terms := p.terms(distance)
	return math.Exp(mat.Dot(terms, p.coefficients)), math.Sqrt(mat.Inner(terms, &p.covariance, terms) * max(p.misfit, 1))
}

func fitPowerLaw(rungs []*node, terms int) (*powerLaw, bool) {
	p := &powerLaw{unit: rungs[len(rungs)-1].distance, coefficients: mat.NewVecDense(terms, nil)}
	information, score := mat.NewSymDense(terms, nil), mat.NewVecDense(terms, nil)
	for _, n := range rungs {
		information.SymRankOne(information, 1/(n.doubt*n.doubt), p.terms(n.distance))
		score.AddScaledVec(score, math.Log(n.speed)/(n.doubt*n.doubt), p.terms(n.distance))
	}
	var factor mat.Cholesky
	if len(rungs) < terms+3 || !factor.Factorize(information) || factor.InverseTo(&p.covariance) != nil {
		return nil, false
	}
	p.coefficients.MulVec(&p.covariance, score)
	for _, n := range rungs {
		speed, _ := p.at(n.distance)
		p.misfit += math.Pow(math.Log(n.speed/speed)/n.doubt, 2) / float64(len(rungs)-terms)
	}
	return p, true
}

// reread spends work on more bursts at a rung, each from where the path passed.
func (s *scout) reread(n *node, work float64) error {
	var sum, weights, variance float64
	for end := s.work + work; s.work < end || weights == 0; {
		r, err := s.readBurst(n.at, demand{wanted: speedError, work: work, reach: n.distance / 8})
		if err != nil || r.blind() || r.parted || r.doubt > vague {
			return err
		}
		// A burst stands for the place that it reached, which the power law of the rungs around it relates to this one.
		sum, weights, variance = sum+r.lead*r.speed, weights+r.lead, variance+math.Pow(r.lead*r.doubt, 2)
		n.distance += (s.distance(r.at) - n.distance) * r.lead / weights
		n.speed, n.doubt = sum/weights, math.Sqrt(variance)/weights
	}
	return nil
}

// extrapolate gives the blind nodes their speeds, and every leg of the ladder its time.
func (s *scout) extrapolate() error {
	rungs, top := s.rungs(), &s.nodes[s.ladder]
	frozen := refuse(Frozen, "most chains made no move in %d steps at %v, and their speed further in follows no power of the radius", s.patience, top.at)
	rungs = slices.DeleteFunc(rungs, func(n *node) bool { return n.method != ByBursts || n.doubt > vague })
	if len(rungs) == 0 || rungs[0].distance < leastLadderSpan*rungs[len(rungs)-1].distance {
		return frozen
	}
	for _, n := range rungs {
		if err := s.reread(n, 2*s.budget/float64(len(rungs))); err != nil {
			return err
		}
	}
	law, ok := fitPowerLaw(rungs, 2)
	if !ok {
		return frozen
	}
	if shifted, ok := fitPowerLaw(rungs, 3); ok && math.Abs(shifted.coefficients.AtVec(2)) > 2*math.Sqrt(shifted.covariance.At(2, 2)) {
		law = shifted
	}
	if _, doubt := law.at(top.distance); law.misfit > 4 || law.coefficients.AtVec(1) < -4 || doubt > worstDoubt {
		return frozen
	}
	for i := s.ladder; i < len(s.nodes); i++ {
		if n := &s.nodes[i]; n.blind() {
			n.heading = sphere.Unit(s.between(n.at, s.nodes[i+1].at))
			n.speed, n.doubt = law.at(n.distance)
			n.noise = mat.NewSymDense(s.dim, nil) // each move gains about as much as it does further in
			n.noise.SymRankOne(n.noise, along(rungs[0].noise, rungs[0].heading)*n.speed/rungs[0].speed, mat.NewVecDense(s.dim, n.heading))
		}
		if i > 0 {
			s.time(i)
			s.elapsed += s.nodes[i].time
		}
	}
	s.ladder = -1
	return nil
}
