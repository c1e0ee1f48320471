package stability

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/fluidlim/fluidlim/sampler"
	"github.com/fluidlim/fluidlim/tail"
)

// A conduct is how a chain does on a ridge.
type conduct int

const (
	unclear  conduct = iota
	harmless         // halving the distance takes of order r steps, or fewer
	slow             // it takes r^(1+β), for a positive β
	frozen           // it takes more than any power
)

// compareTrials puts the worse trial later. Of two polynomial tails with the same β, that is the heavier.
func compareTrials(a, b trial) int {
	if a.conduct == b.conduct && math.Abs(a.beta-b.beta) < 0.01+2*(a.betaError+b.betaError) {
		if a.ridge.Trend == tail.Power && b.ridge.Trend == tail.Power {
			return cmp.Compare(b.ridge.Exponent, a.ridge.Exponent)
		}
		return cmp.Compare(b.betaError, a.betaError) // the largest of several noisy equals would be too large
	}
	return cmp.Or(cmp.Compare(a.conduct, b.conduct), cmp.Compare(a.beta, b.beta))
}

// rarely is the share of steps below which a chain counts as frozen.
const rarely = 0.05

func (t *trial) top() rung { return t.rungs[len(t.rungs)-1] }

func (t *trial) known() []rung {
	return slices.DeleteFunc(slices.Clone(t.rungs), func(r rung) bool { return !r.Known() })
}

// judgeEven decides a ridge that no longer narrows, and on which the chain still moves. It then moves as freely
// further out, so its speed follows the slope r^(p−1) where that fades, or where the step follows the gradient.
func (t *trial) judgeEven(traits sampler.Traits) bool {
	top := t.top()
	if moves := top.Acceptance > rarely || traits.Bounded && top.Moves > 20; !moves || !t.ridge.IsEven() || !isLevelFrom(top.section, t.ridge) {
		return false
	}
	switch power, stdErr := t.ridge.Power(); {
	case power > 1.01, power > 0.996 && stdErr < 0.01:
		if t.conduct = harmless; traits.Gradient && !traits.Bounded {
			t.beta, t.betaError = max(1-power, -1), min(stdErr, max(2-power+stdErr, 0))
		}
	case power+3*stdErr < 0.996 && power > -0.02:
		t.conduct, t.beta, t.betaError = slow, 1-max(power, 0), stdErr
	}
	return t.conduct != unclear
}

// isLevelFrom reports whether a ridge is as wide at its top as at a section.
func isLevelFrom(s tail.Section, r *tail.Ridge) bool { return r.Top().Width > s.Width/2 }

// fit takes the exponent from as few of the highest rungs as give it well. Its error includes how much it still changes.
func (t *trial) fit() {
	known := t.known()
	// On a gentle slope the time is r²/(spread·fall). The fall nears its power slowly, so that is taken from the top of the ridge.
	power, powerError := t.ridge.Power()
	byPower := power < 1.02 && powerError < 0.02 && !slices.ContainsFunc(known, func(r rung) bool { return !r.Gentle })
	var x, y, weights []float64
	for _, r := range slices.Backward(known) {
		logTime := math.Log(r.Halving * r.Midway)
		if byPower {
			logTime += math.Log1p(math.Abs(r.fall)) - power*math.Log(r.section.Radius)
		}
		x, y, weights = append(x, math.Log(r.section.Radius*r.Midway)), append(y, logTime), append(weights, 1/r.Error/r.Error)
		if len(x) < 2 {
			continue
		}
		_, slope := stat.LinearRegression(x, y, weights, false)
		total, mean := 0.0, stat.Mean(x, weights)
		for i := range x {
			total += weights[i] * (x[i] - mean) * (x[i] - mean)
		}
		beta, stdErr := slope-1, 1/math.Sqrt(total)
		if change := math.Abs(beta - t.beta); change > 2.5*math.Sqrt(t.betaError*t.betaError-stdErr*stdErr) { // the new rung is too near the bulk
			t.betaError = max(t.betaError, change/2)
			return
		}
		if t.beta, t.betaError = beta, stdErr; stdErr < 0.8*wantedBetaError {
			return
		}
	}
}

// movesCease reports whether acceptance is low and still falling at the top.
func (t *trial) movesCease() bool {
	top, sections := t.top(), t.ridge.Sections
	narrows := top.section.Width < 1e-2 && top.section.Width < 0.3*sections[max(len(sections)-4, 0)].Width
	if !narrows || top.Acceptance > rarely/10 {
		return false
	}
	// The rule of three bounds a share of which few moves were seen.
	bound := top.Acceptance * (1 + 3/math.Sqrt(max(float64(top.Moves), 1)))
	return top.Moves == 0 || len(t.rungs) > 1 && bound < 0.6*t.rungs[len(t.rungs)-2].Acceptance && bound < t.rungs[0].Acceptance/4
}

// narrowsLikeAPower tells a ridge from a neck, whose width falls ever faster against the logarithm of the radius.
func narrowsLikeAPower(r *tail.Ridge) bool {
	return r.Top().Radius > 10*r.Sections[0].Radius && r.Narrowing(1.5) < 7
}

// judgeByWidth is for a ridge on which moves cease. A bounded step is taken about as often as it lands within
// the width. One that follows the gradient overshoots from beside any ridge that is much narrower than itself.
func (t *trial) judgeByWidth(bounded bool) {
	if !bounded || !narrowsLikeAPower(t.ridge) {
		t.conduct, t.beta, t.betaError = frozen, math.NaN(), math.NaN()
		return
	}
	t.conduct, t.byWidth, t.beta = slow, true, t.ridge.Narrowing(10)
	if power, _ := t.ridge.Power(); power < 1 {
		t.beta += 1 - max(power, 0)
	} else if power > 1 { // the gain of a move inward widens a quadratic well by its root
		t.beta = max(t.beta-(power-1)/2, t.beta/4)
	}
	t.betaError = t.beta / 2
}

// judge reads a whole ladder.
func (t *trial) judge(long, bounded bool) {
	t.fit()
	if power, stdErr := t.ridge.Power(); power < 1 && t.ridge.IsEven() { // a power that still creeps may end anywhere
		t.betaError = max(t.betaError, stdErr)
	}
	top := t.top()
	isSlow := t.beta > 0.04+3*t.betaError || t.beta > 0.3 && t.beta > 1.5*t.betaError
	switch ceases := t.movesCease(); {
	case ceases && !(isSlow && bounded && narrowsLikeAPower(t.ridge)):
		t.judgeByWidth(bounded)
	case isSlow && (ceases || long && (top.Known() || !t.ridge.IsEven() || top.Acceptance > rarely)):
		t.conduct = slow
	case top.Known() && t.beta < 0.02+2*t.betaError && (t.beta < 0.05 || !long) && !(long && t.fades()):
		t.conduct = harmless
	}
}

// fades reports whether the slope along the ridge may tend to zero, too slowly for bursts to show it.
func (t *trial) fades() bool {
	power, _ := t.ridge.Power()
	return power < 0.996
}
