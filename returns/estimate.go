package returns

import (
	"context"
	"fmt"
	"math"

	"github.com/fluidlim/fluidlim/internal/moments"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/stability"
)

// A plan gives each stage chains in proportion to the part of the sum that is still to come.
type plan struct {
	ends   []int64
	shares []float64
	tilt   float64
	// logTotal is the study's own sum, which serves as a unit. Work is that for each chain that starts.
	logTotal, work float64
}

const fewestChains = 16

func (s *study) plan(tilt float64) plan {
	p := plan{tilt: tilt, logTotal: logMean(s.sums(0, len(s.stages)))}
	if math.IsInf(p.logTotal, -1) {
		p.logTotal = 0
	}
	left, before := 1.0, int64(0)
	for _, stage := range s.stages {
		// A weight that is 0 at first must not hide the chains that are still out.
		share := min(max(left, 0)+math.Exp(logMean(stage.survival)), 1)
		if share < 1e-5 && before > 0 {
			break
		}
		p.ends, p.shares, p.work = append(p.ends, stage.end), append(p.shares, share), p.work+share*s.cost*float64(stage.end-before)
		left, before = left-math.Exp(logMean(stage.terms)-p.logTotal), stage.end
	}
	p.shares[0] = 1
	return p
}

// size is the number of chains that so much work pays for, within the memory for their states.
func (t *task) size(p plan, work float64) int {
	return int(max(fewestChains, min(work/p.work, 1<<15, 1<<20/float64(t.chain.Dim()))))
}

// follow returns one population's sum, in the plan's unit.
func (t *task) follow(ctx context.Context, p plan, start []float64, size int, key noise.Key) (sum, work float64, err error) {
	chains, err := t.newPopulation([][]float64{start}, size, p.tilt, key)
	for i := 0; i < len(p.ends) && err == nil; i++ {
		var logSum float64
		logSum, err = chains.run(ctx, p.ends[i], max(int(p.shares[i]*float64(size)), min(size, fewestChains+int(128*p.tilt))))
		sum, work = sum+math.Exp(logSum-p.logTotal), chains.spent()
	}
	return sum, work, err
}

// estimate averages independent populations, until the standard error is 0.15%, or 0.3% past the usual work.
func (t *task) estimate(ctx context.Context, e evidence, r *Result) error {
	const round, wanted, useless = 16, 1.5e-3, 0.25
	s := e.study
	rest, restErr, obstacle := e.remainder()
	if obstacle != "" {
		r.Notes = append(r.Notes, "no sum: "+obstacle)
		return nil
	}
	p := s.plan(e.tilt())
	size := t.size(p, usualWork/8/round)
	var sums moments.Vector
	work := 0.0
	above := func(share float64) bool { return sums.StdErr()[0] > max(share*sums.Mean()[0], restErr/2) }
	for sums.Count() == 0 || work < usualWork && above(wanted) || work < mostWork && above(2*wanted) {
		runs, err := parallel.Map(ctx, t.chain.Options.Threads, round, func(i int) ([2]float64, error) {
			sum, work, err := t.follow(ctx, p, r.From, size, t.chain.Key("sums").Derive(uint64(sums.Count()+i)))
			return [2]float64{sum, work}, err
		})
		if err != nil {
			return err
		}
		for _, run := range runs {
			sums.Add(run[0])
			work += run[1]
		}
		t.chain.Options.Progress("summing", int64(min(work, mostWork)), mostWork)
	}

	var later moments.Vector // what only the study saw
	for _, logSum := range s.sums(len(p.ends), len(s.stages)) {
		later.Add(math.Exp(logSum - p.logTotal))
	}
	sum := sums.Mean()[0] + later.Mean()[0] + rest
	stdErr := math.Hypot(math.Hypot(sums.StdErr()[0], later.StdErr()[0]), restErr)
	switch r.Chains += size * sums.Count(); {
	case stdErr > useless*sum:
		r.Notes = append(r.Notes, fmt.Sprintf("no sum: it rests on returns so rare that its estimate, about %.1g, has an error of %.0f%%", sum*math.Exp(p.logTotal), 100*stdErr/sum))
	case sum*math.Exp(p.logTotal) > math.MaxFloat64:
		r.Notes = append(r.Notes, fmt.Sprintf("no sum: it is about exp(%.4g), past the range of float64", math.Log(sum)+p.logTotal))
	default:
		r.Sum, r.StdErr, r.Extrapolated = maybe.Number(sum*math.Exp(p.logTotal)), maybe.Number(stdErr*math.Exp(p.logTotal)), maybe.Number(rest/max(sum, 1e-300))
	}
	return nil
}

// tilt is 0 if the sum along one path is known to have a variance. Otherwise rare long returns carry the sum.
func (e evidence) tilt() float64 {
	if finite, _ := e.decide(e.rate.squared(1), e.weight.squared(0)); finite != nil && *finite && e.weight.upper.power < math.Inf(1) {
		return 0
	}
	return 0.75
}

// remainder extrapolates the terms past the study's last step, as a share of its sum, or says why they cannot be.
func (e evidence) remainder() (rest, stdErr float64, obstacle string) {
	s := e.study
	switch {
	case s.halted != nil:
		return 0, 0, s.halted.Error()
	case s.extinct || s.fades() && (s.entry.state != nil || e.Rate != nil):
		return 0, 0, e.tooRare()
	case s.entry.state == nil:
		return 0, 0, fmt.Sprintf("no chain entered the ball in %d steps; burnin predicts longer returns", s.horizon())
	}
	// The terms are taken to go on as a power of k. A faster fall shows in shorter windows.
	factor := 2.0
	if e.isGeometric() || e.verdict.Rate.Kind == stability.RateStretched {
		factor = 1.125
	}
	earlier, later := s.windows(factor)
	total := logMean(s.sums(0, len(s.stages)))
	series := func(ratio float64) float64 { return math.Exp(later-total) * ratio / max(1-ratio, 0) }
	rest = series(math.Exp(later - earlier))
	stdErr = rest / 2
	if excess, known := e.powerExcess(e.rate.upper, e.weight.upper); known && e.powerIsSharp() && excess < 0 && e.weight.upper.power-e.weight.lower.power < 0.01 {
		predicted := series(math.Exp2(excess))
		rest, stdErr = predicted, math.Abs(rest-predicted)/2+predicted/20
	}
	if !(stdErr < 1) {
		return 0, 0, fmt.Sprintf("its terms have not died away after %d steps", s.horizon())
	}
	return rest, stdErr, e.tooRare()
}

// tooRare says whether ρ makes much of paths that were slow all the way in, and so rarer than splitting follows.
func (e evidence) tooRare() string {
	s := e.study
	if e.Rate == nil {
		return ""
	}
	first, peak := -1, 0
	for i, stage := range s.stages {
		if first < 0 && logMean(stage.survival) < -0.7 {
			first = i
		}
		if logMean(stage.terms) > logMean(s.stages[peak].terms) {
			peak = i
		}
	}
	if first >= 0 && peak > first && logMean(s.stages[peak].survival) < math.Log(rarest)*0.6 && s.stages[peak].end < 4*s.stages[first].end {
		return "it rests on paths from this start that are too rare to simulate"
	}
	return ""
}
