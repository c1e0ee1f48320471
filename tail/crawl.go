package tail

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// narrowRows is the most directions across a ridge that a section keeps.
const narrowRows = 6

// Crawl predicts the β of a random walk on a ridge that narrows like a power. It is NaN if no power shows.
//
// A move is taken about as often as a step lands within the well. On a fading slope r^g it then gains r^g on average. On a growing one
// each move inward pays for a rise of r^g, so the well counts as wide as it is at that depth. Bursts near this limit only slowly.
func (e *Explorer) Crawl(r Ridge) (beta, stdErr float64) {
	power, powerError := r.Power()
	s, ok := spaced(r.Sections, 3)
	if !ok || !(power > -0.02) || s[0].across == nil {
		return math.NaN(), math.NaN()
	}
	g := e.gauges.Get()
	defer e.gauges.Put(g)
	growth := max(power, 0) - 1
	var widths [3][]float64
	for k, section := range s {
		depth := 2.0
		if growth > 0 {
			depth = max(depth, (s[0].LogDensity-s[1].LogDensity)/(s[1].Radius-s[0].Radius)) * math.Pow(section.Radius/s[0].Radius, growth)
		}
		for _, row := range section.across {
			widths[k] = append(widths[k], g.logWidthAt(section, row, depth))
		}
		slices.Sort(widths[k])
	}
	between := func(a, b int) float64 {
		total := max(-growth, 0)
		for j := range widths[a] {
			if narrowing := (widths[a][j] - widths[b][j]) / math.Log(s[b].Radius/s[a].Radius); !(narrowing < 0.03) {
				if total += narrowing; j == narrowRows-1 { // more directions may narrow too
					return math.NaN()
				}
			}
		}
		return total
	}
	return between(1, 2), math.Abs(between(1, 2)-between(0, 1))/2 + powerError + 0.005
}

// logWidthAt is the logarithm of the distance across a section, along a row, between the points at which log π has fallen by the depth.
func (g *gauge) logWidthAt(s Section, row []float64, depth float64) float64 {
	surface, width := crest{z: s.z, radius: s.Radius, normal: s.normal}, 0.0
	for _, side := range []float64{1, -1} {
		low, high := math.Log(1e-2), math.Log(s.Radius/floats.Norm(row, 2))
		for range 16 {
			if middle := (low + high) / 2; g.height(surface.moved(side*math.Exp(middle), row))[0] > s.LogDensity-depth {
				low = middle
			} else {
				high = middle
			}
		}
		width += math.Exp(low) * floats.Norm(row, 2)
	}
	return math.Log(width)
}
