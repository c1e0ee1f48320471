package stan

import "github.com/fluidlim/fluidlim/internal/law"

// drawSuffix ends the name of a function that draws a random number.
const drawSuffix = "_rng"

func isDiscrete(name string) bool {
	l := law.Find(name)
	return l != nil && l.Discrete
}
