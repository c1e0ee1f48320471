package model

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/stan"
	"github.com/fluidlim/fluidlim/internal/wide"
)

// MaxCoordinate is the largest size of a coordinate.
const MaxCoordinate = 1e300

// pointBits holds the largest coordinate together with a tiny step.
const pointBits = 1280

// A Point is an immutable position with as many digits as it needs, so that a
// step of 1 is not lost at radius 1e100. The zero value is no point.
type Point struct {
	rounded []float64
	exact   []*big.Float // nil where rounded is exact
}

// NewPoint returns the point with exactly these coordinates.
func NewPoint(coordinates ...float64) Point { return Point{rounded: slices.Clone(coordinates)} }

// ParsePoint reads decimal coordinates, separated by commas. 0.1 is one tenth.
func ParsePoint(text string) (Point, error) {
	var exact []*big.Float
	for field := range strings.SplitSeq(strings.Trim(text, "()[] "), ",") {
		x, err := stan.ParseDecimal(strings.TrimSpace(field))
		if err != nil {
			return Point{}, fmt.Errorf("coordinate %d: %w", len(exact)+1, err)
		}
		exact = append(exact, new(big.Float).SetPrec(pointBits).SetRat(x))
	}
	return fromExact(exact), nil
}

func fromExact(exact []*big.Float) Point {
	p := Point{make([]float64, len(exact)), exact}
	for i, x := range exact {
		p.rounded[i], _ = x.SetPrec(max(x.MinPrec(), 1)).Float64()
	}
	return p
}

// Dim is the number of coordinates.
func (p Point) Dim() int { return len(p.rounded) }

// Float64s returns the rounded coordinates.
func (p Point) Float64s() []float64 { return slices.Clone(p.rounded) }

// At returns coordinate i, rounded.
func (p Point) At(i int) float64 { return p.rounded[i] }

// Equal reports whether p and q are exactly the same point.
func (p Point) Equal(q Point) bool {
	if !slices.Equal(p.rounded, q.rounded) {
		return false
	}
	for i := range p.rounded {
		if (p.exact != nil || q.exact != nil) && p.coordinate(i).Cmp(q.coordinate(i)) != 0 {
			return false
		}
	}
	return true
}

func (p Point) String() string { return FormatVector(p.rounded) }

// FormatVector writes a vector for a message, to six digits and at most eight coordinates.
func FormatVector(x []float64) string {
	var fields []string
	for _, coordinate := range x[:min(len(x), 8)] {
		fields = append(fields, fmt.Sprintf("%.6g", coordinate+0))
	}
	if len(x) > len(fields) {
		fields = append(fields, "…")
	}
	return "(" + strings.Join(fields, ", ") + ")"
}

func (p Point) coordinate(i int) *big.Float {
	if p.exact == nil {
		return big.NewFloat(p.rounded[i])
	}
	return p.exact[i]
}

func (p Point) derive(coordinate func(result *big.Float, i int) *big.Float) Point {
	exact := make([]*big.Float, p.Dim())
	for i := range exact {
		exact[i] = coordinate(new(big.Float).SetPrec(pointBits), i)
	}
	return fromExact(exact)
}

// Plus returns p + offset, for a finite offset.
func (p Point) Plus(offset []float64) Point {
	return p.derive(func(sum *big.Float, i int) *big.Float { return sum.Add(p.coordinate(i), big.NewFloat(offset[i])) })
}

// Minus returns p − q, rounded.
func (p Point) Minus(q Point) []float64 {
	if p.exact == nil && q.exact == nil {
		return floats.SubTo(make([]float64, p.Dim()), p.rounded, q.rounded)
	}
	return p.derive(func(gap *big.Float, i int) *big.Float { return gap.Sub(p.coordinate(i), q.coordinate(i)) }).rounded
}

// Times returns p scaled by a finite factor, which is read as its shortest decimal.
func (p Point) Times(factor float64) Point {
	decimal := new(big.Float).SetPrec(pointBits).SetRat(graph.Decimal(factor))
	return p.derive(func(product *big.Float, i int) *big.Float { return product.Mul(p.coordinate(i), decimal) })
}

// Wide returns the exact coordinates, for the packages of this module.
func (p Point) Wide() []wide.Number {
	numbers := make([]wide.Number, p.Dim())
	for i := range numbers {
		if p.exact == nil {
			numbers[i] = wide.FromFloat(p.rounded[i])
		} else {
			numbers[i] = wide.FromBig(p.exact[i])
		}
	}
	return numbers
}

// Input gives the coordinates to a tape whose only input is the position.
func (p Point) Input(*graph.Node) []wide.Number { return p.Wide() }

// Check returns an error unless p lies in the model's space.
func (m *Model) Check(p Point) error {
	if p.Dim() != m.Dim() {
		return fault.Inputf("the point has %s, but the model has %s: %s",
			fault.Count(p.Dim(), "coordinate"), fault.Count(m.Dim(), "parameter"), ListNames(m.parameters))
	}
	for i, x := range p.rounded {
		if !(math.Abs(x) <= MaxCoordinate) {
			return fault.Inputf("%s is %g, and the limit for a coordinate is ±%g", m.parameters[i], x, MaxCoordinate)
		}
	}
	return nil
}
