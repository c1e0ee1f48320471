package stability

import (
	"context"
	"fmt"
	"slices"

	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
)

// A Budget says how many evaluations of the density an analysis took.
type Budget struct {
	// Limit is absent if there was none.
	Limit maybe.Number `json:"limit"`
	Used  int64        `json:"used"`
	// Exhausted means that the analysis needed more than Limit, and holds only what it had settled by then.
	Exhausted bool `json:"exhausted"`
}

// A ledger holds the result as of the last stage that ended within the budget.
// The count at the end of a stage does not depend on the threads, so neither does the result.
type ledger struct {
	meter   *model.Meter
	settled Result
	judged  bool
}

type ledgerKey struct{}

// Within runs an analysis on a copy of the model that counts its evaluations, and stops it past the limit, unless that is 0.
func Within(ctx context.Context, m *model.Model, limit int64, lambda float64, analyze func(context.Context, *model.Model, *model.Meter) (Result, error)) (Result, Budget, error) {
	bounded, stop := context.WithCancel(ctx)
	defer stop()
	l := &ledger{meter: &model.Meter{Limit: limit, Stop: stop}, settled: unsettled(lambda)}
	r, err := analyze(context.WithValue(bounded, ledgerKey{}, l), m.Metered(l.meter), l.meter)
	budget := Budget{Limit: maybe.None(), Used: l.meter.Count(), Exhausted: l.meter.Exceeded()}
	if limit > 0 {
		budget.Limit = maybe.Number(limit)
	}
	if !budget.Exhausted {
		return r, budget, err
	}
	r, budget.Used = l.settled, limit
	missing := "the verdict was settled"
	if l.judged {
		missing = "the search for findings was complete"
	}
	r.Reasons = append(r.Reasons, fmt.Sprintf("the budget of %d evaluations ran out before %s: raise --budget", limit, missing))
	r.Serious, r.unweighed = nil, true
	r.sortFindings()
	return r, budget, ctx.Err()
}

// settled notes the end of a stage. Unless the chain is judged, only what is known of the target stands.
func settled(ctx context.Context, r *Result, judged bool) {
	l, _ := ctx.Value(ledgerKey{}).(*ledger)
	if l == nil || l.meter.Exceeded() {
		return
	}
	if l.judged = judged || r.Proper != nil && !*r.Proper; l.judged {
		l.settled = *r
		l.settled.Reasons, l.settled.Assumed = slices.Clone(r.Reasons), slices.Clone(r.Assumed)
	}
	l.settled.Proper, l.settled.Findings = r.Proper, slices.Clone(r.Findings)
}

func (q *inquiry) endStage(ctx context.Context, judged bool) {
	q.findBounds()
	settled(ctx, q.Result, judged)
}

// unsettled is the result of which nothing is known.
func unsettled(lambda float64) Result {
	none := maybe.None()
	r := Result{
		Ergodicity: Inconclusive, Beta: none, BetaError: none, Rate: Rate{RateUnknown, none, none}, Findings: []Finding{}, Assumed: []string{},
		Fluid:    Fluid{Beta: none, Lambda: lambda, Time: none, Conditions: []Condition{}, Singular: [][]float64{}},
		Measured: Measured{Ladder: []drift.Rung{}},
	}
	r.Noise.P, r.CLT.Growth = none, none
	return r
}
