package burnin

import (
	"maps"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fluidlim/fluidlim/maybe"
)

// traced is the number of chains from which the curve is drawn.
const traced = 256

// A mark is a chain's distance from the goal's centre, after some steps.
type mark struct{ steps, radius float64 }

// A run is one chain's way to the goal, simulated or predicted.
type run struct {
	steps float64 // +∞ if it does not arrive
	trace []mark  // empty unless it is traced
}

func (r *run) mark(radius float64) {
	if r.trace != nil {
		r.trace = append(r.trace, mark{r.steps, radius})
	}
}

// then continues the run with another, which starts where it ends.
func (r *run) then(next run) {
	for i := 0; i < len(next.trace) && r.trace != nil; i++ {
		r.trace = append(r.trace, mark{r.steps + next.trace[i].steps, next.trace[i].radius})
	}
	r.steps += next.steps
}

func (r run) radiusAt(steps float64) float64 {
	i := sort.Search(len(r.trace), func(i int) bool { return r.trace[i].steps > steps })
	if i == len(r.trace) {
		return r.trace[i-1].radius
	}
	a, b := r.trace[i-1], r.trace[i]
	return a.radius + (b.radius-a.radius)*((steps-a.steps)/(b.steps-a.steps))
}

// A sample is many runs from one start.
type sample struct {
	runs []run
	// doubt is the relative standard error that every run shares.
	doubt       float64
	medianDoubt float64            // a further one, of the median alone
	shares      map[Method]float64 // about the steps that each method accounts for
}

func newRuns(count int, radius float64) []run {
	runs := make([]run, count)
	for i := range min(count, traced) {
		runs[i].trace = []mark{{0, radius}}
	}
	return runs
}

func (s sample) sorted() []float64 {
	steps := make([]float64, len(s.runs))
	for i, r := range s.runs {
		steps[i] = r.steps
	}
	slices.Sort(steps)
	return steps
}

func (s sample) median() float64 { return quantile(s.sorted(), 0.5) }

func (s sample) arrived() float64 {
	return float64(sort.SearchFloat64s(s.sorted(), math.Inf(1))) / float64(len(s.runs))
}

func sortedCopy(values []float64) []float64 { return slices.Sorted(slices.Values(values)) }

func quantile(sorted []float64, p float64) float64 {
	return stat.Quantile(min(max(p, 0), 1), stat.Empirical, sorted, nil)
}

// quantileError is from the rank of the true quantile, whose standard deviation is √(np(1 − p)).
func quantileError(sorted []float64, p float64) float64 {
	width := 2 * math.Sqrt(p*(1-p)/float64(len(sorted)))
	return (quantile(sorted, p+width) - quantile(sorted, p-width)) / 4
}

func finite(x float64) maybe.Number {
	if math.IsInf(x, 0) {
		return maybe.None()
	}
	return maybe.Number(x)
}

// summary gives the figures that the runs settle. A quantile among the runs that did not arrive is absent.
func (s sample) summary() (steps Steps, heavy bool) {
	sorted, steps := s.sorted(), noSteps()
	widened := make([]float64, len(s.runs))
	for i, r := range s.runs { // by evenly spread normal errors
		_, spread := math.Modf(float64(i+1) * math.Phi)
		widened[i] = r.steps * math.Exp(s.doubt*distuv.UnitNormal.Quantile(spread))
	}
	slices.Sort(widened)
	point := func(sorted []float64, p float64) (value, stdErr maybe.Number) {
		x := quantile(sorted, p)
		return finite(x), finite(math.Hypot(quantileError(sorted, p), s.doubt*x))
	}
	steps.Median, steps.MedianStdErr = point(sorted, 0.5)
	steps.MedianStdErr = maybe.Number(math.Hypot(float64(steps.MedianStdErr), s.medianDoubt*float64(steps.Median)))
	steps.Low, steps.LowStdErr = point(widened, 0.05)
	steps.High, steps.HighStdErr = point(widened, 0.95)
	if largest := sorted[len(sorted)-1]; !math.IsInf(largest, 1) {
		if heavy = hasHeavyTail(sorted); !heavy {
			unit := max(largest, 1) // squares would overflow
			floats.Scale(1/unit, sorted)
			mean, deviation := stat.MeanStdDev(sorted, nil)
			steps.Mean, steps.MeanStdErr = maybe.Number(unit*mean), maybe.Number(unit*math.Hypot(stat.StdErr(deviation, float64(len(sorted))), s.doubt*mean))
		}
	}
	return steps, heavy
}

// hasHeavyTail reports whether Hill's estimate of the tail's power is too near 1 to show that there is a mean.
func hasHeavyTail(sorted []float64) bool {
	top := sorted[len(sorted)-1-min(len(sorted)-1, max(len(sorted)/40, 8)):]
	logs := 0.0
	for _, x := range top[1:] {
		logs += math.Log(max(x, 1) / max(top[0], 1))
	}
	count := float64(len(top) - 1)
	return count/logs < 1+3/math.Sqrt(count)
}

func (s sample) methods() []Method {
	total, methods := 0.0, slices.Sorted(maps.Keys(s.shares))
	for _, method := range methods {
		total += s.shares[method]
	}
	return slices.DeleteFunc(methods, func(m Method) bool { return s.shares[m] < total/100 })
}

// curve has points that are spread evenly, and evenly in the logarithm, until 95% of the traces have ended.
func (s sample) curve() []CurvePoint {
	const even, logarithmic = 80, 40
	var runs []run
	var ends []float64
	for _, r := range s.runs {
		if r.trace != nil {
			runs, ends = append(runs, r), append(ends, r.trace[len(r.trace)-1].steps)
		}
	}
	slices.Sort(ends)
	last := max(math.Ceil(quantile(ends, 0.95)), 1)
	times := slices.Concat(floats.Span(make([]float64, even+1), 0, last), floats.LogSpan(make([]float64, logarithmic+1), 1, last)[:logarithmic])
	for i, t := range times {
		times[i] = math.Round(t)
	}
	slices.Sort(times)
	var curve []CurvePoint
	for _, t := range slices.Compact(times) {
		for i, r := range runs {
			ends[i] = min(r.radiusAt(t), math.MaxFloat64)
		}
		slices.Sort(ends)
		curve = append(curve, CurvePoint{t, quantile(ends, 0.5), quantile(ends, 0.05), quantile(ends, 0.95)})
	}
	return curve
}
