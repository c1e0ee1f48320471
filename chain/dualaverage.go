package chain

import "math"

// A dualAverage steers a step size until the mean acceptance is on target. It is
// Hoffman and Gelman's scheme, with Stan's constants.
type dualAverage struct {
	target, steps float64
	gamma         float64 // the inverse of the gain
	centre        float64 // the log step size that it is drawn toward
	shortfall     float64 // the mean of target − acceptance
	average       float64 // of the log step sizes, weighted toward the latest
}

// newDualAverage starts from a step size. Stan's gain lets the step size follow a chain that moves
// in small steps, into a funnel's neck for one. So a calm average, for such a chain, has a twentieth of it.
func newDualAverage(stepSize, target float64, calm bool) dualAverage {
	if calm {
		return dualAverage{target: target, gamma: 1, centre: math.Log(stepSize), average: math.Log(stepSize)}
	}
	return dualAverage{target: target, gamma: 0.05, centre: math.Log(10 * stepSize), average: math.Log(stepSize)}
}

// learn returns the step size to try next.
func (d *dualAverage) learn(acceptance float64) float64 {
	const kappa, t0 = 0.75, 10
	d.steps++
	d.shortfall += (d.target - acceptance - d.shortfall) / (d.steps + t0)
	stepSize := clampScale(math.Exp(d.centre - d.shortfall*math.Sqrt(d.steps)/d.gamma))
	d.average += (math.Log(stepSize) - d.average) * math.Pow(d.steps, -kappa)
	return stepSize
}

// settled is the step size to keep.
func (d *dualAverage) settled() float64 { return math.Exp(d.average) }
