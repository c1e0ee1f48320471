package tail

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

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

// spaced returns three sections that end at the top, each further out than the last by the factor or more.
func spaced(sections []Section, factor float64) (three [3]Section, ok bool) {
	k := 2
	for i := len(sections) - 1; i >= 0 && k >= 0; i-- {
		if k == 2 || sections[i].Radius*factor <= three[k+1].Radius {
			three[k], k = sections[i], k-1
		}
	}
	return three, k < 0
}

// borderline is how near a tail exponent may come to 0, where the mass is only just infinite, before it is undecided.
const borderline = 0.03

// powerLaw fits the exponent of the mass beyond r over the last decades of a long ridge, if its height follows a power there.
// The height is exact, but the volume of a section is rough, so the margin is what the exponent must clear to have a sign.
func powerLaw(sections []Section) (exponent, margin float64, fits bool) {
	s, ok := spaced(sections, 20)
	fall := func(a, b Section) float64 { return (a.LogDensity - b.LogDensity) / math.Log(b.Radius/a.Radius) }
	if !ok || math.Abs(fall(s[0], s[1])-fall(s[1], s[2])) > borderline*(1+math.Abs(fall(s[1], s[2]))/3) {
		return 0, 0, false
	}
	var x, volumes []float64
	for _, section := range sections {
		if section.Radius >= min(s[0].Radius, 100*sections[0].Radius) {
			x, volumes = append(x, math.Log(section.Radius)), append(volumes, section.LogMass-section.LogDensity)
		}
	}
	intercept, growth := stat.LinearRegression(x, volumes, nil, false)
	floats.AddScaled(volumes, -growth, x)
	floats.AddConst(-intercept, volumes)
	scatter := floats.Norm(volumes, 2) / math.Sqrt(float64(len(x)-2))
	return fall(s[1], s[2]) - growth - 1, max(borderline, 3*scatter/stat.StdDev(x, nil)/math.Sqrt(float64(len(x)-1))), scatter < 0.35
}

func decayOf(sections []Section) Decay {
	s, ok := spaced(sections, 1.25)
	if first, top := sections[0], sections[len(sections)-1]; !ok { // a neck may end at once, and only a plunge then counts
		if first.LogMass-top.LogMass > 5+30*math.Log(top.Radius/first.Radius) {
			return Decay{Light, math.Inf(1)}
		}
		return Decay{}
	}
	between := func(a, b Section) float64 { return (a.LogMass-b.LogMass)/math.Log(b.Radius/a.Radius) - 1 }
	lower, upper, margin := between(s[0], s[1]), between(s[1], s[2]), borderline
	steady, far := math.Abs(upper-lower) < borderline*(1+math.Abs(upper)), s[2].Radius >= 1e4*sections[0].Radius
	if exponent, wider, fits := powerLaw(sections); fits && far {
		lower, upper, margin, steady = exponent, exponent, wider, true
	}
	switch {
	case steady && upper > margin && (far || upper > 30):
		return Decay{Power, upper}
	case upper > max(lower, 2) && !steady, upper > 1e3:
		return Decay{Light, math.Inf(1)}
	case upper < -margin && (far && (steady || upper < lower) && !bendsDown(s) || risesStraight(s)):
		return Decay{Endless, upper}
	}
	return Decay{Unsettled, upper}
}

// bendsDown reports whether the height begins to fall faster than a power, as it does under a wide prior.
func bendsDown(s [3]Section) bool {
	expected := (s[1].LogDensity - s[0].LogDensity) * math.Log(s[2].Radius/s[1].Radius) / math.Log(s[1].Radius/s[0].Radius)
	return s[2].LogDensity-s[1].LogDensity < min(expected, 0)-0.02
}

// risesStraight judges a neck, which soon outruns float64. Its mass must grow, since a level one cannot be told from
// that of a gamma(0.001, 0.001) prior. And its height must not bend down at all along it, as it would under a wide normal one.
func risesStraight(s [3]Section) bool {
	lower, upper := floats.Distance(s[0].z, s[1].z, 2), floats.Distance(s[1].z, s[2].z, 2)
	bend := s[2].LogDensity - s[1].LogDensity - (s[1].LogDensity-s[0].LogDensity)*upper/lower
	return s[1].LogMass-s[0].LogMass > 0.1 && s[2].LogMass-s[1].LogMass > 0.1 && s[2].Width < s[0].Width/100 && bend > -1e-4
}
