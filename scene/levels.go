package scene

import (
	"context"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/model"
)

// Levels are the level curves of π in a plane, or its graph on a line.
type Levels struct {
	Plane
	// Levels run from the lowest to the highest.
	Levels []Level `json:"levels"`
	// Graph holds x and log π, less its highest value, in pieces on which that is finite.
	Graph [][]Point `json:"graph"`
}

// A Level is where log π is Depth below its highest value in the window.
// Its curves are closed, along the window's edge if need be, and have the higher ground on their left.
type Level struct {
	Depth  float64   `json:"depth"`
	Curves [][]Point `json:"curves"`
}

const levelCount = 10

// Levels returns the level curves. A chain of the user's own has none.
func (s *Stage) Levels(ctx context.Context, p Plane) (Levels, error) {
	if !s.HasDensity() {
		return Levels{}, fault.Inputf("a chain of your own has no density, and so no level curves; plot its field or its paths")
	}
	return model.Guard(ctx, s.chain.Model, func(ctx context.Context) (Levels, error) {
		// The side is odd, so that a window about the origin is read on its axes.
		side := min(max(int(math.Sqrt(2e8/float64(s.evaluationCost()))), 30), 240) | 1
		rows := side
		if p.IsLine() {
			side, rows = 4*side+1, 1
		}
		node := func(column, row float64) Point { return p.Window.At(column/float64(side-1), row/float64(side-1)) }
		depths := make([]float64, 0, side*rows)
		for row := 0; row < rows && ctx.Err() == nil; row++ {
			depths = append(depths, s.heights(side, func(column int) []float64 { return p.State(node(float64(column), float64(row))) })...)
		}
		finite := slices.DeleteFunc(slices.Clone(depths), func(h float64) bool { return h-h != 0 })
		if ctx.Err() != nil {
			return Levels{}, ctx.Err()
		} else if len(finite) == 0 {
			return Levels{}, fault.Inputf("%w all over the window, in float64", chain.ErrNoDensity)
		}
		slices.Sort(finite)
		top := finite[len(finite)-1]
		for i, height := range depths {
			if depths[i] = max(top-height, 0); math.IsNaN(height) {
				depths[i] = math.Inf(1)
			}
		}
		result := Levels{Plane: p}
		if p.IsLine() {
			result.Graph = graphOf(side, func(i int) Point { return Point{node(float64(i), 0)[0], -depths[i]} })
			return result, nil
		}
		for k := levelCount; k > 0; k-- { // the area within a curve grows like k², so round ones are evenly spaced
			share := 0.8 * math.Pow(float64(k)/levelCount, 2)
			depth := rounded(top - finite[int((1-share)*float64(len(finite)-1))])
			if last := len(result.Levels) - 1; depth > 0 && (last < 0 || depth < result.Levels[last].Depth) {
				result.Levels = append(result.Levels, Level{depth, contours(depths, side, depth, node)})
			}
		}
		return result, nil
	})
}

// rounded keeps one digit, or two if the first is 1 or 2.
func rounded(x float64) float64 {
	unit := math.Pow10(int(math.Floor(math.Log10(x))))
	if x < 3*unit {
		unit /= 2
	}
	return unit * math.Round(x/unit)
}

// graphOf splits a sequence of points where it is not finite.
func graphOf(count int, at func(i int) Point) (pieces [][]Point) {
	open := false
	for i := range count {
		point := at(i)
		finite := point[1]-point[1] == 0
		if finite && !open {
			pieces = append(pieces, nil)
		}
		if open = finite; open {
			pieces[len(pieces)-1] = append(pieces[len(pieces)-1], point)
		}
	}
	return pieces
}

// evaluationCost is that of one density, in values computed.
func (s *Stage) evaluationCost() int {
	const overhead, call = 40, 10_000
	if step := s.chain.Model.Step(); step != nil {
		return step.Cost() + overhead
	} else if s.chain.BlackBox != nil {
		return call
	}
	return s.chain.Model.Size() + overhead + 4*s.chain.Dim()
}

// heights returns log π at so many points, in float64.
func (s *Stage) heights(count int, at func(i int) []float64) []float64 {
	lanes, dim := s.chain.TileWidth(min(count, 64)), s.chain.Dim()
	input, output := kernel.NewRows(dim*lanes), kernel.NewRows(lanes)
	machine := s.density().Bind(kernel.Available()[0], lanes, func(*graph.Node) []float64 { return input }, output)
	var heights []float64
	for first := 0; first < count; first += lanes {
		for lane := range lanes {
			for i, x := range at(min(first+lane, count-1)) {
				input[i*lanes+lane] = x
			}
		}
		machine.Run()
		heights = append(heights, output...)
	}
	return heights[:count]
}
