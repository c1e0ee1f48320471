// Package maybe has the number type of results, which can be unknown.
package maybe

import (
	"encoding/json"
	"math"
)

// A Number is NaN where there is no answer, and may be infinite. JSON shows both as null.
type Number float64

// None is the absent number.
func None() Number { return Number(math.NaN()) }

// Known reports whether n is finite.
func (n Number) Known() bool { return n-n == 0 }

// MarshalJSON writes a finite number, or null.
func (n Number) MarshalJSON() ([]byte, error) {
	if !n.Known() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// UnmarshalJSON reads null as NaN.
func (n *Number) UnmarshalJSON(text []byte) error {
	*n = None()
	return json.Unmarshal(text, (*float64)(n))
}

// Numbers converts a slice.
func Numbers(values []float64) []Number {
	numbers := make([]Number, len(values))
	for i, x := range values {
		numbers[i] = Number(x)
	}
	return numbers
}
