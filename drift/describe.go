package drift

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/model"
)

// Describe says what the ray shows, for one that admits no ordinary fluid limit.
func (d Decay) Describe() string {
	if d.reason != "" {
		return d.reason
	}
	ray := "along " + FormatDirection(d.Direction)
	switch d.Trend {
	case Growing:
		if d.Exponent-d.Exponent != 0 {
			return ray + " the mean step grows past the range of float64, so the chain is not skip-free and has no fluid limit"
		}
		return fmt.Sprintf("%s the mean step grows like r^%.3g (contraction or overshoot), so the chain is not skip-free and has no fluid limit", ray, -d.Exponent)
	case Still:
		return ray + " the drift vanishes faster than any power (β ≥ 1): the target is flat there, and may be improper"
	case Frozen:
		return ray + " the acceptance falls toward zero, or is too small to measure"
	case Unsettled:
		if d.Reshapes {
			return ray + " log π is not seen to keep one power of the radius further out, where a black box cannot resolve a step"
		}
		return ray + " the drift settles on no power of the radius"
	}
	return fmt.Sprintf("%s the drift fades like r^-%.3g, and with β ≥ 1 noise moves the chain as much as drift does", ray, d.Exponent)
}

// FormatDirection writes a unit vector to three decimals. Of a long one it gives the largest coordinates.
func FormatDirection(direction []float64) string {
	rounded := make([]float64, len(direction))
	for i, x := range direction {
		rounded[i] = math.Round(x*1000) / 1000
	}
	if len(rounded) <= 8 {
		return model.FormatVector(rounded)
	}
	order := graph.Span(0, len(rounded))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(math.Abs(rounded[j]), math.Abs(rounded[i])) })
	var largest []string
	for _, i := range order[:3] {
		if rounded[i] != 0 {
			largest = append(largest, fmt.Sprintf("%g in coordinate %d", rounded[i], i+1))
		}
	}
	return "(" + strings.Join(largest, ", ") + ", …)"
}
