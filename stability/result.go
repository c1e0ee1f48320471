package stability

import (
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/maybe"
)

// An Ergodicity is a verdict on a chain in exact arithmetic. It rests on numerical evidence, and is no proof.
type Ergodicity string

// The verdicts.
const (
	Geometric    Ergodicity = "geometric"
	Subgeometric Ergodicity = "subgeometric" // converges, but not geometrically
	NotErgodic   Ergodicity = "not-ergodic"
	Inconclusive Ergodicity = "inconclusive"
)

// A Result says whether a chain comes back from the tails, and how fast.
type Result struct {
	Ergodicity Ergodicity `json:"ergodicity"`
	// Reasons say what the verdict rests on, or what stands in the way of one.
	Reasons []string `json:"reasons"`
	// From the worst start at radius r, halving the distance takes about r^(1+Beta) steps.
	Beta      maybe.Number `json:"beta"`
	BetaError maybe.Number `json:"beta_error"`
	Rate      Rate         `json:"rate"`
	Noise     struct {
		// P is the supremum of the moments of a step that exist; absent if all do.
		P maybe.Number `json:"p"`
	} `json:"noise"`
	CLT struct {
		// Averages of functions that grow more slowly than |x|^Growth obey a central
		// limit theorem. It is absent if any power does, or if there is no verdict.
		Growth maybe.Number `json:"growth"`
	} `json:"clt"`
	Fluid Fluid `json:"fluid"`
	// Slowest is the unit vector along which the chain is slowest, stuck or escaping.
	Slowest []float64 `json:"slowest"`

	// Proper says whether the target has finite mass. It is nil if that is undecided.
	Proper *bool `json:"proper"`
	// Serious says whether some finding is. It is nil if none is, but something was left undecided.
	Serious   *bool     `json:"serious"`
	Findings  []Finding `json:"findings"`
	unweighed bool      // the mass of some finding's region is not known

	Measured Measured `json:"measured"`
	Assumed  []string `json:"assumed"`
}

// The kinds of [Rate].
const (
	RateGeometric = "geometric"
	RateStretched = "stretched-exponential" // exp(−c·n^Exponent)
	RatePower     = "polynomial"            // at least as fast as n^−Exponent
	RateUnknown   = "unknown"
)

// A Rate is how the distance to the target, in total variation, falls with the steps n.
type Rate struct {
	Kind     string       `json:"kind"`
	Exponent maybe.Number `json:"exponent"`
	// TheoremExponent is p/(1 + β) − 1; absent if the noise has every moment, or the theorem does not apply.
	TheoremExponent maybe.Number `json:"theorem_exponent"`
}

// Fluid describes the fluid limits, on the time scale r^(1+Beta).
type Fluid struct {
	Beta maybe.Number `json:"beta"`
	// Stable means that each limit from the unit sphere enters the ball of radius
	// Lambda by Time. It is nil if there is no fluid limit, or one could not be followed.
	Stable     *bool        `json:"stable"`
	Lambda     float64      `json:"lambda"`
	Time       maybe.Number `json:"time"`
	Conditions []Condition  `json:"conditions"`
	// Singular holds unit vectors where the limit field jumps: in two dimensions
	// all that a scan of the circle shows, and in more a sample.
	Singular [][]float64 `json:"singular"`
}

// A Status says what is known of a condition.
type Status string

// The statuses. Holds and Fails are numerical findings.
const (
	Holds   Status = "holds"
	Fails   Status = "fails"
	Assumed Status = "assumed"
)

// A Condition is one hypothesis of the stability theorem.
type Condition struct {
	Name     string `json:"name"`
	Status   Status `json:"status"`
	Evidence string `json:"evidence"`
}

// Measured says how much was looked at.
type Measured struct {
	// Radius is the top of the ladder. It is below 1e100 where the formula cannot be trusted further.
	Radius float64 `json:"radius"`
	Rays   int     `json:"rays"`
	Flows  int     `json:"flows"`
	Ridges int     `json:"ridges"`
	// Ladder is the drift along the slowest direction.
	Ladder []drift.Rung `json:"ladder"`
	// Halvings are the bursts on the slowest ridge, if Beta comes from one.
	Halvings []Halving `json:"halvings,omitempty"`
}

// A Halving is the steps in which the distance from the bulk would halve, at the speed that the chain has at a radius.
type Halving struct {
	Radius float64 `json:"radius"`
	Steps  float64 `json:"steps"`
	StdErr float64 `json:"stderr"`
}
