package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/wide"
)

const (
	// smallSize is the most values for which exact arithmetic is quick.
	smallSize = 500
	// A float64 result is kept if a jitter of 16 roundings in every operation moves it by less than quickTolerance.
	jitter, quickTolerance = 0x1p-49, 1e-10
)

// LogDensity returns log π and its gradient at a point of the model's space. A
// small model gives them to the last digits. A large one gives ten digits of the
// value and of the gradient's largest element, in float64 where that is enough.
func (m *Model) LogDensity(at Point) (value float64, gradient []float64) {
	m.Spend(1)
	if e := m.inFloat64(); e != nil {
		outputs, jittered := e.Evaluate(at.rounded, 0), e.Evaluate(at.rounded, jitter)
		agree := func(a, b []float64) bool {
			return !floats.HasNaN(a) && !floats.HasNaN(b) && floats.Distance(a, b, math.Inf(1))/max(floats.Norm(a, math.Inf(1)), 0x1p-900) <= quickTolerance &&
				!math.IsInf(floats.Norm(a, math.Inf(1)), 1)
		}
		if slices.EqualFunc(outputs, jittered, agree) {
			return outputs[0][0], slices.Clone(outputs[1])
		}
	}
	outputs := m.withGradient().Evaluate(at.Input, graph.BelowFloat64)
	return outputs[0][0].Float64(), rounded(outputs[1])
}

// Depth returns asinh(−log π), which stays in range where log π does not. It is +∞ where there is no density.
func (m *Model) Depth(at Point) float64 {
	m.Spend(1)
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
