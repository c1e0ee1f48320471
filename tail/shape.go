package tail

import "math"

// below returns the last section whose radius is at most that of section i over the factor, or else the first.
func (r Ridge) below(i int, factor float64) int {
	radius := r.Sections[i].Radius / factor
	for i > 0 && r.Sections[i].Radius > radius {
		i--
	}
	return i
}

// Narrowing is the w for which the least width goes like r^−w, over the last such factor in the radius.
func (r Ridge) Narrowing(factor float64) float64 {
	lower, top := r.Sections[r.below(len(r.Sections)-1, factor)], r.Top()
	return math.Log(lower.Width/top.Width) / math.Log(top.Radius/lower.Radius)
}

// IsEven reports whether a ridge has ceased to narrow. Each width is known to some 15%.
func (r Ridge) IsEven() bool {
	// Among kinks the width wavers, so each half of a long ridge is also taken at its narrowest.
	first, top := r.Sections[0].Radius, r.Top().Radius
	narrowest := map[bool]float64{false: math.Inf(1), true: math.Inf(1)}
	for _, s := range r.Sections {
		outer := s.Radius > math.Sqrt(first*top)
		narrowest[outer] = min(narrowest[outer], s.Width)
	}
	return r.Narrowing(300) < 0.06 || top > 1e4*first && narrowest[true] > 0.7*narrowest[false]
}

// Power is the p for which the height falls like r^p at the top, with 0 for a logarithm. It is NaN for a short ridge.
// The error is what p would still change by, if it crept on like 1/log r.
func (r Ridge) Power() (power, stdErr float64) {
	if r.Trend == Power {
		return 0, 0
	}
	var s [4]Section
	for k, i := 3, len(r.Sections)-1; k >= 0; k, i = k-1, r.below(i, 2.5) {
		if s[k] = r.Sections[i]; i == 0 && k > 0 {
			return math.NaN(), math.NaN()
		}
	}
	lower, upper := powerThrough(s[0], s[1], s[2]), powerThrough(s[1], s[2], s[3])
	return upper, math.Abs(upper-lower) * math.Log(s[2].Radius) / math.Log(s[2].Radius/s[1].Radius)
}

// powerThrough fits a − b·r^p to three heights.
func powerThrough(a, b, c Section) float64 {
	ratio := (b.LogDensity - c.LogDensity) / (a.LogDensity - b.LogDensity)
	if !(b.LogDensity < a.LogDensity && ratio > 0) {
		return math.NaN()
	}
	low, high := -1.0, 30.0
	for range 50 {
		p := (low + high) / 2
		if math.Expm1(p*math.Log(c.Radius/b.Radius))/-math.Expm1(p*math.Log(a.Radius/b.Radius)) < ratio {
			low = p
		} else {
			high = p
		}
	}
	return low
}
