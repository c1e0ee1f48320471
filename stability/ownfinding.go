package stability

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/flow"
	"github.com/fluidlim/fluidlim/internal/sphere"
)

// escapeReason describes the flow that leaves along e.escape.
func (e *evidence) escapeReason() string {
	along := drift.FormatDirection(e.escape)
	switch b := e.escapingBranch(); {
	case b.Cycle.Known():
		return fmt.Sprintf("the flow goes round a cycle through %s that multiplies the radius by %.3g each time, and those around it leave too", along, b.Cycle)
	case b.Slides:
		return fmt.Sprintf("the flow slides out to infinity along %s, at the speed that bursts of the chain show there, and so do those around it", along)
	}
	return fmt.Sprintf("the flow along %s leaves for infinity, and so do those around it", along)
}

func (e *evidence) escapingBranch() flow.Branch {
	if i := slices.IndexFunc(e.branches, func(b flow.Branch) bool { return escapes(b) && slices.Equal(b.Heading, e.escape) }); i >= 0 {
		return e.branches[i]
	}
	return flow.Branch{}
}

// ownExplosion is the finding for a user's own chain that is not ergodic.
func (e *evidence) ownExplosion(r *Result) Finding {
	f := Finding{
		Kind: Explosion, Serious: true, Direction: r.Slowest, Evidence: r.Reasons[0],
		Where:  e.describeGrowth([][]float64{r.Slowest}) + " without bound",
		Remedy: "change the step so that it pulls inward there: in a queue, less load or faster service",
	}
	switch b := e.escapingBranch(); {
	case e.escape != nil && b.Cycle.Known():
		first := len(b.Path) - 2
		for first > 0 && sphere.Distance(sphere.Unit(b.Path[first]), b.Heading) > 1e-3 {
			first--
		}
		f.Where = e.describeGrowth(b.Path[first:]) + ", by turns and further each time"
		f.Remedy = "break the cycle: in a network, change the priorities, or speed up the classes that block one another"
	case e.field.Own.Leaps:
		f.Remedy = "make the step contract far out: in an optimiser, a smaller step or a clipped gradient"
	}
	return f
}

// describeGrowth names the coordinates that are large at some of the points, as in "x rises and y falls".
func (e *evidence) describeGrowth(points [][]float64) string {
	const most, large = 4, 0.1
	var clauses []string
	for i, name := range e.field.Chain.Model.Parameters() {
		share := func(x []float64) float64 { return sphere.Unit(x)[i] }
		furthest := share(slices.MaxFunc(points, func(a, b []float64) int { return cmp.Compare(math.Abs(share(a)), math.Abs(share(b))) }))
		if math.Abs(furthest) >= min(large, 1/math.Sqrt(float64(2*len(points[0])))) {
			clauses = append(clauses, name+map[bool]string{true: " rises", false: " falls"}[furthest > 0])
		}
	}
	if len(clauses) > most {
		clauses = append(clauses[:most], fmt.Sprintf("%d more move", len(clauses)-most))
	}
	return sentence(clauses)
}
