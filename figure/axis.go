package figure

import (
	"math"

	"gonum.org/v1/plot/vg"
)

// share is how far along the axis a value lies.
func (a Axis) share(x float64) float64 {
	if a.Log {
		return (math.Log(x) - math.Log(a.Low)) / (math.Log(a.High) - math.Log(a.Low))
	}
	return (x - a.Low) / (a.High - a.Low)
}

// fitted returns an axis that holds one coordinate of every point of the marks, and the given values, with a margin.
func fitted(label Label, log bool, coordinate int, marks []Mark, values ...float64) Axis {
	for _, m := range marks {
		for _, points := range m.Points {
			for _, p := range points {
				values = append(values, p[coordinate])
			}
		}
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, x := range values {
		if log {
			x = math.Log10(x)
		}
		if x-x == 0 {
			low, high = min(low, x), max(high, x)
		}
	}
	margin := 0.05*high - 0.05*low
	if low > high {
		low, high, margin = 0, 1, 0
	} else if log {
		margin = max(margin, (1.1-high+low)/2)
	} else if margin <= 1e-9*math.Abs(high) {
		margin = max(math.Abs(high)/2, 1e-300)
	}
	if log {
		return Axis{label, math.Pow(10, max(low-margin, -307)), math.Pow(10, min(high+margin, 308)), true}
	} else if low == 0 && high == 0 {
		margin = 1
	}
	return Axis{label, low - margin, high + margin, false}
}

type tick struct {
	share float64
	label Label // empty for a minor tick
}

// ticks returns round values whose labels keep clear of each other along a side of that length.
func (a Axis) ticks(length vg.Length, upright bool) []tick {
	for most := 7.0; ; most *= 0.75 {
		ticks := a.roundValues(most)
		crowded, end := false, vg.Length(math.Inf(-1))
		for _, t := range ticks {
			if at, half := vg.Length(t.share)*length, t.label.width(tickSize)/2; t.label != "" {
				crowded, end = crowded || at-half < end+9, at+half
			}
		}
		if upright || !crowded || most < 1 {
			return ticks
		}
	}
}

// roundValues are multiples of 1, 2 or 5 times a power of ten, with up to so many intervals. On a logarithmic axis the exponents are.
func (a Axis) roundValues(most float64) (ticks []tick) {
	low, high := a.Low, a.High
	if a.Log {
		low, high = math.Log10(low), math.Log10(high)
	}
	step := math.Pow10(int(math.Floor(math.Log10((high - low) / most))))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > most {
			step *= factor
		}
	}
	if a.Log {
		step = max(step, 1)
	}
	first := math.Ceil(low/step - 1e-9)
	digits := min(int(math.Log10(max(math.Abs(low), math.Abs(high))/step))+2, 17)
	for k := 0.0; k <= most && (first+k)*step <= high+1e-9*step; k++ {
		x := (first + k) * step
		if a.Log {
			ticks = append(ticks, tick{a.share(math.Pow(10, x)), tex("$10^{%s}$", number(x, 3))})
		} else {
			ticks = append(ticks, tick{a.share(x), number(x, digits)})
		}
	}
	for power := math.Floor(low); a.Log && step == 1 && power < high; power++ {
		for digit := 2.0; digit < 10; digit++ {
			if share := a.share(digit * math.Pow(10, power)); 0 < share && share < 1 {
				ticks = append(ticks, tick{share: share})
			}
		}
	}
	return ticks
}
