package tail

import (
	"cmp"
	"math"
	"slices"
)

// A Tail is the polynomial tail of one quantity: its size exceeds t with a probability near t^−Exponent.
// So its moments below that order exist, and no others.
type Tail struct {
	Index    int
	Exponent float64
	Ridge    *Ridge
}

// lightestTail is the exponent past which a polynomial tail is not worth naming.
const lightestTail = 60

// Tails returns the heaviest tail of each quantity that has one, heaviest first. The values are those of the quantities at a point.
func (m Map) Tails(values func(point []float64) []float64) []Tail {
	var tails []Tail
	for k, r := range m.Ridges {
		// A quantity such as exp(x) is read at the last sections where it is in range.
		sections, sizes := r.Sections, make([][]float64, 0, len(r.Sections))
		for _, s := range sections {
			sizes = append(sizes, values(s.Point))
		}
		for i := range sizes[0] {
			end := slices.IndexFunc(sizes, func(v []float64) bool { return !(math.Abs(v[i]) < 1e300) })
			if end < 0 {
				end = len(sizes)
			}
			if end < 3 || r.Trend == Endless {
				continue
			}
			exponent := func(a, b int) float64 {
				growth := math.Log(math.Abs(sizes[b][i] / sizes[a][i]))
				if !(growth > 0.1) {
					return math.NaN()
				}
				return (r.logMassBeyond(a) - r.logMassBeyond(b)) / growth
			}
			lower, upper := exponent(end-3, end-2), exponent(end-2, end-1)
			if !(upper > 0 && upper < lightestTail && math.Abs(upper-lower) < 0.06*upper) {
				continue
			}
			if known := slices.IndexFunc(tails, func(t Tail) bool { return t.Index == i }); known < 0 {
				tails = append(tails, Tail{i, upper, &m.Ridges[k]})
			} else if upper < tails[known].Exponent {
				tails[known] = Tail{i, upper, &m.Ridges[k]}
			}
		}
	}
	slices.SortStableFunc(tails, func(a, b Tail) int { return cmp.Compare(math.Round(20*a.Exponent), math.Round(20*b.Exponent)) })
	return tails
}

// logMassBeyond is the mass past section i, up to a factor that is the same at each section.
func (r Ridge) logMassBeyond(i int) float64 {
	if r.Trend == Power {
		return -r.Exponent * math.Log(r.Sections[i].Radius) // smoother than the sections' own volumes
	}
	return r.Sections[i].LogMass
}

// Fall is minus the slope of the mass at section i against the radius, both as logarithms.
func (r Ridge) Fall(i int) float64 {
	a, b := r.Sections[max(i-1, 0)], r.Sections[max(i, 1)]
	fall := (a.LogMass - b.LogMass) / math.Log(b.Radius/a.Radius)
	// Where the fall itself grows like a power, the chord's is that of a smaller radius.
	if first := r.Sections[max(i-2, 0)]; i >= 2 && fall > 0 {
		earlier := (first.LogMass - a.LogMass) / math.Log(a.Radius/first.Radius)
		if power := math.Log(fall/earlier) / math.Log(b.Radius/first.Radius) * 2; power > 1e-3 {
			fall = power * (a.LogMass - b.LogMass) / (1 - math.Pow(a.Radius/b.Radius, power))
		}
	}
	return fall
}
