package returns

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/moments"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/stability"
)

const studyCopies, studyChains = 8, 384

// A study follows the tail of the return time as far as it can, in independent copies.
type study struct {
	starts [][]float64
	stages []stage
	entry  entry
	// extinct means that every chain came back, however they were split.
	extinct bool
	// halted is why float64 could not go on, or nil.
	halted error
	// cost is the work of one step of one chain.
	cost float64
}

// A stage is a run of steps. Its numbers are logarithms, one for each copy.
type stage struct {
	end int64
	// terms is the sum of the stage's terms. At its end, survival is P(τ > k) and value is E[f(Φₖ); τ > k].
	terms, survival, value []float64
}

func logMean(logs []float64) float64 { return floats.LogSumExp(logs) - math.Log(float64(len(logs))) }

func (t *task) study(ctx context.Context, starts [][]float64) (*study, error) {
	s, copies := &study{starts: starts, cost: t.chain.StepCost()}, make([]*population, studyCopies)
	for i := range copies {
		var err error
		if copies[i], err = t.newPopulation(starts, studyChains, 1, t.chain.Key("returns").Derive(uint64(i))); err != nil {
			return nil, err
		}
	}
	// The rate of a geometric tail takes a long way to show.
	needsRate, depth, steps := t.rate.upper.isGeometricOrMore() || t.weight.upper.power == math.Inf(1), -25.0, 0.0
	if needsRate {
		depth = -200
	}
	for end := int64(1); ; end += 1 + end/48 {
		size, tilt := studyChains, 1.0
		if s.entry.state == nil && end > 500 { // a long way in needs few chains
			size, tilt = lanes/2, 0
		}
		next := stage{end: end}
		terms, err := parallel.Map(ctx, t.chain.Options.Threads, studyCopies, func(i int) (float64, error) {
			copies[i].tilt = tilt
			return copies[i].run(ctx, end, size)
		})
		if errors.Is(err, chain.ErrEscaped) || errors.Is(err, chain.ErrOutOfRange) {
			s.halted = err
			return s, nil
		} else if err != nil {
			return nil, err
		}
		work := 0.0
		for _, p := range copies {
			mass, value := p.totals()
			next.survival, next.value, work = append(next.survival, p.logUnit+math.Log(mass)), append(next.value, p.logUnit+math.Log(value)), work+p.spent()
			s.entry.add(p.entry.state)
			s.entry.several = s.entry.several || p.entry.several
		}
		steps += float64(end-s.horizon()) * float64(size*studyCopies)
		next.terms, s.cost = terms, work/steps
		s.stages = append(s.stages, next)
		t.chain.Options.Progress("following the tail", int64(min(work, usualWork)), usualWork)

		survival := logMean(next.survival)
		// Terms that are falling fast are worth following to their end.
		earlier, later := s.windows(1.125)
		closing := t.verdict.Rate.Kind != stability.RatePower && later < earlier-0.1 && !s.fades() && work < 2*usualWork
		if s.extinct = math.IsInf(survival, -1); s.extinct || work > mostWork || work > usualWork/2 && !closing && (survival < -5 || t.neverEnds()) {
			return s, nil
		}
		if survival < depth && !(needsRate && s.slopes().quickens()) && (s.fades() || survival < -200 && s.diverges()) {
			return s, nil
		}
	}
}

func (s *study) horizon() int64 {
	if len(s.stages) == 0 {
		return 0
	}
	return s.stages[len(s.stages)-1].end
}

// after returns the first stage that ends after a step.
func (s *study) after(step int64) int {
	i, _ := slices.BinarySearchFunc(s.stages, step+1, func(a stage, end int64) int { return int(a.end - end) })
	return i
}

// sums returns the logarithm of each copy's sum, over the stages from one up to another.
func (s *study) sums(from, to int) []float64 {
	sums := slices.Repeat([]float64{math.Inf(-1)}, studyCopies)
	for _, stage := range s.stages[from:to] {
		for i, term := range stage.terms {
			sums[i] = logAdd(sums[i], term)
		}
	}
	return sums
}

// windows returns the logarithms of the sums over the last two runs of steps in which k grows by a factor.
func (s *study) windows(factor float64) (earlier, later float64) {
	last := float64(s.horizon())
	first, second := s.after(int64(last/factor/factor)), s.after(int64(last/factor))
	return logMean(s.sums(first, second)), logMean(s.sums(second, len(s.stages)))
}

// fades reports whether the last terms add next to nothing.
func (s *study) fades() bool {
	_, last := s.windows(1.03)
	return math.IsInf(last, -1) || last < logMean(s.sums(0, len(s.stages)))-15
}

// diverges reports whether each doubling of the steps still adds more, although most chains are back.
func (s *study) diverges() bool {
	earlier, later := s.windows(2)
	before, last := s.windows(1.06) // from a far start, the terms are level until they plunge
	return !s.extinct && len(s.stages) > 0 && last > before-1 && later > earlier+0.1 && logMean(s.stages[len(s.stages)-1].survival) < -5
}

// slopes are the rates at which log E[f(Φₖ); τ > k] falls, over the second quarter and the second half of the fall in log P(τ > k).
type slopes struct{ early, late, stdErr float64 }

func (s *study) slopes() slopes {
	last := len(s.stages) - 1
	reaching := func(share float64) int {
		return slices.IndexFunc(s.stages, func(a stage) bool { return logMean(a.survival) <= share*logMean(s.stages[last].survival) })
	}
	if last < 0 || !(logMean(s.stages[last].survival) < -8) {
		return slopes{math.NaN(), math.NaN(), math.NaN()}
	}
	marks := []stage{s.stages[reaching(0.25)], s.stages[reaching(0.5)], s.stages[last]}
	var rates moments.Vector
	for i := range studyCopies {
		slope := func(a, b stage) float64 { return (a.value[i] - b.value[i]) / float64(b.end-a.end) }
		if late := slope(marks[1], marks[2]); late-late == 0 {
			rates.Add(slope(marks[0], marks[1]), late)
		}
	}
	if rates.Count() < studyCopies/2 {
		return slopes{math.NaN(), math.NaN(), math.NaN()}
	}
	return slopes{rates.Mean()[0], rates.Mean()[1], rates.StdErr()[1]}
}

// quickens reports whether the fall is still growing steeper, as it does long after a far start.
func (s slopes) quickens() bool { return s.late-s.early > 0.02*math.Abs(s.late)+5*s.stdErr }

// decay brackets the θ in E[f(Φₖ); τ > k] ≈ e^(−θk). A finite population, and powers of k, make the fall look a little too steep.
func (s *study) decay() (low, high float64) {
	if s.extinct && s.horizon() > 1 { // too fast to follow
		before := s.stages[len(s.stages)-2]
		return (math.Log(studyCopies*studyChains) - logMean(before.survival)) / float64(s.horizon()) / 2, math.Inf(1)
	}
	rates := s.slopes()
	doubt := 3*rates.stdErr + math.Abs(rates.early-rates.late)
	if low, high = rates.late-2*doubt-0.04*math.Abs(rates.late), rates.late+doubt+0.02*math.Abs(rates.late); rates.quickens() {
		return rates.early - 3*rates.stdErr, math.Inf(1)
	}
	return low, high
}
