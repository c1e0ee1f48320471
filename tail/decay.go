package tail

import "math"

// A Trend says how the mass along a ridge changes.
type Trend int

// The trends.
const (
	Unsettled Trend = iota
	Light           // it falls faster than any power of the radius
	Power           // the mass beyond r is about r^−Exponent, with a positive Exponent
	Endless         // it does not fall fast enough to be finite
)

// A Decay is the far behaviour of the mass along a ridge.
type Decay struct {
	Trend    Trend
	Exponent float64
}

// spaced returns three sections that end at the top, each at least half as far out again as the last.
func spaced(sections []Section) (three [3]Section, ok bool) {
	k := 2
	for i := len(sections) - 1; i >= 0 && k >= 0; i-- {
		if k == 2 || sections[i].Radius*1.25 <= three[k+1].Radius {
			three[k], k = sections[i], k-1
		}
	}
	return three, k < 0
}

// borderline is how near a tail exponent may come to 0, where the mass is only just infinite, before it is undecided.
const borderline = 0.03

func decayOf(sections []Section) Decay {
	s, ok := spaced(sections)
	if !ok {
		return Decay{}
	}
	exponent := func(a, b Section) float64 { return (a.LogMass-b.LogMass)/math.Log(b.Radius/a.Radius) - 1 }
	lower, upper := exponent(s[0], s[1]), exponent(s[1], s[2])
	steady := math.Abs(upper-lower) < borderline*(1+math.Abs(upper))
	// A neck soon outruns float64. There the mass must not even begin to bend down, as it would under a wide prior.
	slope := func(a, b Section) float64 { return (b.LogMass - a.LogMass) / (b.Radius - a.Radius) }
	level := s[2].LogMass-s[1].LogMass > -1e-3 && (slope(s[1], s[2])-slope(s[0], s[1]))*(s[2].Radius-s[1].Radius) > -1e-3
	far := s[2].Radius >= 1e4*sections[0].Radius
	switch {
	case steady && upper > borderline && (far || upper > 30):
		return Decay{Power, upper}
	case upper > max(lower, 2) && !steady, upper > 1e3:
		return Decay{Light, math.Inf(1)}
	case upper < -borderline && upper < lower+1e-3 && (far || level):
		return Decay{Endless, upper}
	}
	return Decay{Unsettled, upper}
}
