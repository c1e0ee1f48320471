package burnin

import (
	"fmt"

	"github.com/fluidlim/fluidlim/maybe"
)

// An Outcome says whether there is a number of steps, and if not why.
type Outcome string

// The outcomes.
const (
	Arrives  Outcome = "arrives"  // at least half of the chains do
	Never    Outcome = "never"    // the chain leaves for infinity
	Frozen   Outcome = "frozen"   // it stops moving
	Stranded Outcome = "stranded" // it settles elsewhere, and only a rare excursion would bring it in
	Unknown  Outcome = "unknown"  // it is too slow to simulate, and no prediction can be trusted
)

// A Method is where a figure comes from.
type Method string

// The methods. A prediction names each that accounts for a hundredth of its steps.
const (
	BySimulation    Method = "simulation"    // the chain itself, step by step
	ByDrift         Method = "drift"         // the mean step, by quadrature at the real radius
	ByBursts        Method = "bursts"        // short runs of the chain along its path
	ByExtrapolation Method = "extrapolation" // a power law through the bursts, where moves are too rare to see
	ByDiffusion     Method = "diffusion"     // the Langevin diffusion that the chain follows on a gentle slope
)

// A Result is the law of the steps from a start to a goal.
type Result struct {
	From []float64 `json:"from"`
	// The goal is a ball about the origin, or else the bulk.
	Ball maybe.Number `json:"ball"`
	Bulk *Bulk        `json:"bulk"`
	// Starts is nil unless From is the worst of Stan's default starts.
	Starts *Starts `json:"starts"`

	Outcome Outcome `json:"outcome"`
	// Reason explains an outcome with no number, or a figure that is absent.
	Reason string `json:"reason,omitempty"`
	Steps  Steps  `json:"steps"`
	// Arrived is the share of chains that reach the goal.
	Arrived maybe.Number `json:"arrived"`
	// Evaluations is the median count of those of the density, which is more than the steps under hmc and nuts.
	Evaluations maybe.Number `json:"evaluations"`

	Predicted bool     `json:"predicted"`
	Methods   []Method `json:"methods"`
	// Chains is the number that were simulated in full.
	Chains int `json:"chains"`
	// Curve is the distance from the goal's centre against the steps. A chain that has arrived stays where it entered.
	Curve []CurvePoint `json:"curve"`
}

// Steps describes the first step at which a chain is in the goal. Low and High are the
// 5% and 95% points. Those of a prediction allow for its own error too.
type Steps struct {
	Median       maybe.Number `json:"median"`
	MedianStdErr maybe.Number `json:"median_stderr"`
	Mean         maybe.Number `json:"mean"`
	MeanStdErr   maybe.Number `json:"mean_stderr"`
	Low          maybe.Number `json:"low"`
	LowStdErr    maybe.Number `json:"low_stderr"`
	High         maybe.Number `json:"high"`
	HighStdErr   maybe.Number `json:"high_stderr"`
	// Followed is the steps after which a simulation gave up on some chains.
	Followed maybe.Number `json:"followed"`
}

func noSteps() Steps {
	none := maybe.None()
	return Steps{none, none, none, none, none, none, none, none, none}
}

// A CurvePoint is the median distance after some steps, with its 5% and 95% points.
type CurvePoint struct {
	Steps  float64 `json:"steps"`
	Radius float64 `json:"radius"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
}

// A refusal ends a prediction with no number.
type refusal struct {
	outcome Outcome
	reason  string
}

func (r refusal) Error() string { return r.reason }

func refuse(outcome Outcome, format string, args ...any) error {
	return refusal{outcome, fmt.Sprintf(format, args...)}
}
