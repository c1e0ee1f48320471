// Package flow follows the fluid limits of a chain: the ODE ẋ = h(x) on the cone
// O, across singular cones, off the ones that repel, and along the ones that attract.
package flow

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/maybe"
)

// An Ending says why a branch stops.
type Ending string

// The endings.
const (
	Arrives    Ending = "arrives"    // enters the ball, or drains to the origin
	Escapes    Ending = "escapes"    // leaves for infinity
	Singular   Ending = "singular"   // meets a singular direction that attracts, and no speed along it could be measured
	Face       Ending = "face"       // meets a face of the cone of a user's own chain, and no speed along it could be measured
	Stalls     Ending = "stalls"     // stands still on this time scale
	Unresolved Ending = "unresolved" // the steps ran out, or a cycle is not known to grow or shrink
)

// A Branch is one fluid limit.
type Branch struct {
	// Probability is 1 unless the limit is random. It is absent where the odds were not measured.
	Probability       maybe.Number `json:"probability"`
	ProbabilityStdErr maybe.Number `json:"probability_stderr"`
	// Time is when the branch arrives; absent for any other ending.
	Time maybe.Number `json:"time"`
	// TimeStdErr is the standard error that bursts leave in Time. It is 0 for a branch that never slides.
	TimeStdErr maybe.Number `json:"time_stderr"`
	Ending     Ending       `json:"ending"`
	// Slides means that a part of the path was measured by bursts of the chain, on faces or jumps.
	Slides bool `json:"slides"`
	// Cycle is the factor by which each of endless cycles multiplies the radius; absent if there are none.
	Cycle maybe.Number `json:"cycle"`
	// Path holds the positions at Times.
	Path  [][]float64 `json:"path"`
	Times []float64   `json:"times"`

	// Fate is the ending on the time scale of the slowest part, where a branch that stalls goes on.
	Fate Ending `json:"-"`
	// Heading is the direction in which Fate is met.
	Heading []float64 `json:"-"`
	// Crossings are the singular directions that the branch passed through.
	Crossings [][]float64 `json:"-"`
	// Decays are the drift's power laws where each smooth piece starts, and at the end.
	Decays []drift.Decay `json:"-"`

	beta float64
}

// Held reports whether the branch ends on a face, or on a jump that attracts.
func (b Branch) Held() bool { return b.Ending == Singular || b.Ending == Face }

// Covers reports whether the branch is known up to time t.
func (b Branch) Covers(t float64) bool {
	atOrigin := b.Ending == Arrives && floats.Norm(b.Path[len(b.Path)-1], 2) == 0
	return atOrigin || b.Ending == Stalls || t <= b.Times[len(b.Times)-1]
}

// At writes the position at time t. Past its end, a branch stays where it stopped.
func (b Branch) At(t float64, position []float64) {
	next, _ := slices.BinarySearch(b.Times, t)
	if next == 0 || next == len(b.Times) {
		copy(position, b.Path[min(next, len(b.Path)-1)])
		return
	}
	// Along a ray |x|^(1+β) is linear in time, so that is what is interpolated.
	from, to := b.Path[next-1], b.Path[next]
	share := (t - b.Times[next-1]) / (b.Times[next] - b.Times[next-1])
	start, end := floats.Norm(from, 2), floats.Norm(to, 2)
	if math.Abs(end-start) > 1e-6*start {
		share = (start*math.Pow(1-share+share*math.Pow(end/start, 1+b.beta), 1/(1+b.beta)) - start) / (end - start)
	}
	floats.ScaleTo(position, 1-share, from)
	floats.AddScaled(position, share, to)
}
