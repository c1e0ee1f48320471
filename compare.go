package fluidlim

import (
	"context"
	"fmt"
	"slices"

	"github.com/fluidlim/fluidlim/stability"
)

// An Outcome is what a change of model did to one kind of finding.
type Outcome string

// The outcomes.
const (
	Cured      Outcome = "cured"      // it is gone, or was serious and is now remote
	Kept       Outcome = "kept"       // it is serious in both, or remote in both
	Introduced Outcome = "introduced" // it is new, or was remote and is now serious
	Undecided  Outcome = "undecided"  // one model has it, and the analysis of the other cannot tell
)

// A Change compares the worst finding of one kind in each model. A or B is nil where there is none.
type Change struct {
	Kind    stability.Kind     `json:"kind"`
	Outcome Outcome            `json:"outcome"`
	A       *stability.Finding `json:"a"`
	B       *stability.Finding `json:"b"`
}

// A Comparison is the result of [Compare].
type Comparison struct {
	Schema  int      `json:"schema"`
	A       Analysis `json:"a"`
	B       Analysis `json:"b"`
	Changes []Change `json:"changes"`
}

// Compare analyzes two problems, and says what the change from a to b did. Each has the whole budget.
func Compare(ctx context.Context, a, b Problem, s Settings) (c Comparison, err error) {
	if c.A, err = Analyze(ctx, a, s); err != nil {
		return Comparison{}, fmt.Errorf("model A: %w", err)
	}
	if c.B, err = Analyze(ctx, b, s); err != nil {
		return Comparison{}, fmt.Errorf("model B: %w", err)
	}
	c.Schema, c.Changes = Schema, []Change{}
	for _, serious := range []bool{true, false} {
		for _, f := range slices.Concat(c.A.Findings, c.B.Findings) {
			if f.Serious == serious && !slices.ContainsFunc(c.Changes, func(known Change) bool { return known.Kind == f.Kind }) {
				c.Changes = append(c.Changes, c.change(f.Kind))
			}
		}
	}
	return c, nil
}

func (c Comparison) change(kind stability.Kind) Change {
	change := Change{kind, Undecided, c.A.worst(kind), c.B.worst(kind)}
	weight := func(f *stability.Finding) int {
		switch {
		case f == nil:
			return 0
		case f.Serious:
			return 2
		}
		return 1
	}
	switch before, after := weight(change.A), weight(change.B); {
	case before == after:
		change.Outcome = Kept
	case before > after && c.B.rulesOut(kind):
		change.Outcome = Cured
	case before < after && (c.A.rulesOut(kind) || c.A.worst(stability.Improper) != nil): // an improper target has no other fault to keep
		change.Outcome = Introduced
	}
	return change
}

// worst relies on serious findings coming first.
func (a Analysis) worst(kind stability.Kind) *stability.Finding {
	if i := slices.IndexFunc(a.Findings, func(f stability.Finding) bool { return f.Kind == kind }); i >= 0 {
		return &a.Findings[i]
	}
	return nil
}

// rulesOut reports whether the analysis went far enough to have seen a worse finding of that kind.
func (a Analysis) rulesOut(kind stability.Kind) bool {
	if kind == stability.Improper {
		return a.Proper != nil
	}
	converges := a.Ergodicity == stability.Geometric || a.Ergodicity == stability.Subgeometric
	return converges && a.Serious != nil && !a.Budget.Exhausted
}
