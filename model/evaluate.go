package model

import (
	"math"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/wide"
)

// LogDensity returns log π and its gradient at a point of the model's space, to the last digits.
func (m *Model) LogDensity(at Point) (value float64, gradient []float64) {
	outputs := m.withGradient().Evaluate(at.Input, graph.BelowFloat64)
	return outputs[0][0].Float64(), rounded(outputs[1])
}

// Depth returns asinh(−log π), which stays in range where log π does not. It is +∞ where there is no density.
func (m *Model) Depth(at Point) float64 {
	value := m.alone().Evaluate(at.Input, -60)[0][0]
	switch mantissa, exponent := value.Parts(); {
	case math.IsNaN(mantissa):
		return math.Inf(1)
	case exponent > 100:
		return math.Copysign(math.Log(2*math.Abs(mantissa))+exponent*math.Ln2, -mantissa)
	}
	return math.Asinh(-value.Float64())
}

func rounded(numbers []wide.Number) []float64 {
	values := make([]float64, len(numbers))
	for i, x := range numbers {
		values[i] = x.Float64()
	}
	return values
}
