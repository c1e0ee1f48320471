package stability

import (
	"fmt"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/flow"
	"github.com/fluidlim/fluidlim/internal/fault"
)

// conditions lists the theorem's three assumptions, its three sufficient
// conditions for stability, and what its rate needs besides.
func (e *evidence) conditions() []Condition {
	return append([]Condition{e.noiseCondition(), e.driftCondition()}, append(e.flowConditions(),
		Condition{"small-sets", Assumed, "irreducibility, aperiodicity and petite compact sets cannot be seen from the tails"})...)
}

func (e *evidence) noiseCondition() Condition {
	s := e.field.Chain.Sampler
	switch p := e.field.Moments(); {
	case p <= 1:
		return Condition{"noise", Fails, "a proposal has no moment of order above 1"}
	case !math.IsInf(p, 1):
		return Condition{"noise", Holds, fmt.Sprintf("a step has every moment below p = %g", p)}
	case !s.Traits().Bounded && math.IsNaN(e.field.Beta):
		return Condition{"noise", Assumed, "the noise has every moment, but the size of a step depends on the state"}
	}
	return Condition{"noise", Holds, "a step has every moment"}
}

func (e *evidence) driftCondition() Condition {
	if e.field.Obstacle != "" {
		return Condition{"drift", Fails, e.field.Obstacle}
	}
	return Condition{"drift", Holds, fmt.Sprintf("r^β·|Δ| is bounded on %s, for β = %.4g", fault.Count(len(e.field.Decays), "generic ray"), e.field.Beta)}
}

// flowConditions are sufficient, not necessary: a flow that crosses a singular
// cone breaks the last two, one that slides breaks all three, and either may still be seen to arrive.
func (e *evidence) flowConditions() []Condition {
	conditions := []Condition{
		{"limit-field", Holds, "the limit is continuous on the cone O: all but " + fault.Count(len(e.singular), "direction")},
		{"1-reaches-cone", Holds, "from each singular direction, a limit enters O at once"},
		{"2-reaches-ball", Holds, fmt.Sprintf("each of %s enters the ball without leaving O", fault.Count(len(e.branches), "flow"))},
		{"3-stays-in-cone", Holds, "no flow from O nears a singular direction"},
	}
	limit, reachesCone, reachesBall, staysInCone := &conditions[0], &conditions[1], &conditions[2], &conditions[3]
	if e.field.Obstacle != "" || e.branches == nil {
		status, evidence := Fails, "there is no fluid limit to follow"
		if e.field.Obstacle == "" {
			status, evidence = Assumed, "the flows could not be followed"
		}
		for i := range conditions {
			conditions[i].Status, conditions[i].Evidence = status, evidence
		}
		return conditions
	}

	switch {
	case len(e.singular) == 0:
		limit.Evidence, reachesCone.Evidence = "the drift has a continuous limit in every direction tried", "O is the whole space, less the origin"
	case e.field.Chain.Dim() > 2:
		limit.Evidence = "the drift has a continuous limit off the singular cones"
	}
	if i := slices.IndexFunc(e.decays, func(d drift.Decay) bool { return d.Trend == drift.Unsettled || d.Error > 1e-4 && !d.Steepens }); i >= 0 {
		limit.Status, limit.Evidence = Assumed, fmt.Sprintf("along %s the drift is still changing at radius %g, so times are rough", drift.FormatDirection(e.decays[i].Direction), e.field.Radius)
	}
	fail := func(c *Condition, evidence string, direction []float64) {
		if c.Status == Holds {
			c.Status, c.Evidence = Fails, evidence+" "+drift.FormatDirection(direction)
		}
	}
	var slid []float64
	for _, b := range e.branches {
		switch b.Ending {
		case flow.Singular, flow.Face:
			fail(reachesCone, "limits are held on the singular direction", b.Heading)
		case flow.Escapes:
			fail(reachesBall, "a flow leaves for infinity along", b.Heading)
		case flow.Stalls:
			fail(reachesBall, "on this time scale a flow stands still along", b.Heading)
		case flow.Unresolved:
			fail(reachesBall, "a flow could not be followed past", b.Heading)
		}
		met := b.Crossings
		if b.Fate == flow.Singular || b.Fate == flow.Face {
			met = append(slices.Clip(met), b.Heading)
		}
		if b.Slides {
			slid = b.Heading
		}
		for _, direction := range met {
			fail(reachesBall, "a flow leaves O first, at", direction)
			fail(staysInCone, "a flow from O meets the singular direction", direction)
		}
	}
	if slid != nil {
		fail(reachesCone, "limits slide outside O, where bursts of the chain give their speed, and end along", slid)
		fail(reachesBall, "a flow leaves O first, and slides on toward", slid)
		fail(staysInCone, "a flow from O meets a face or a jump, and slides on toward", slid)
	}
	if d := e.doubtOnARay(); d != nil && all(e.branches, arrives) {
		fail(reachesCone, "a limit may be held on a ridge along", d.direction)
	}
	return conditions
}
