package graph

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

// variant returns a function like f, with each of its own callbacks replaced.
func (f *Function) variant(label string, replace func(source *Function) Callback) *Function {
	var withSlopes Callback
	if f.exactSlopes {
		withSlopes = replace(f.withSlopes())
	}
	changed := f.graph.function(f.name+" "+label, f.arguments, f.results, f.roundings, replace(f), withSlopes)
	changed.Cost = f.Cost
	return changed
}

// Unchecked returns f without its Check, for a search that expects to meet NaN.
func (f *Function) Unchecked() *Function {
	return f.variant("unchecked", func(source *Function) Callback { return source.callback })
}

// CheckedWithin returns f with its Check applied only to results that are NaN
// or +∞, at points within the radius. Further out they are NaN, and no failure.
func (f *Function) CheckedWithin(radius float64) *Function {
	return f.variant(fmt.Sprint("within ", radius), func(source *Function) Callback {
		return func(points, results []float64, count int) error {
			err := source.callback(points, results, count)
			for place := 0; place < len(results) && err == nil; place++ {
				if results[place] <= math.MaxFloat64 {
					continue
				}
				if point := column(points, count, place%count); floats.Norm(point, 2) > radius {
					results[place] = math.NaN()
				} else {
					err = source.Check(point, column(results, count, place%count), 1)
				}
			}
			return err
		}
	})
}

// Times returns the function whose results are factor times f's.
func (f *Function) Times(factor float64) *Function {
	return f.variant(fmt.Sprint("times ", factor), func(source *Function) Callback {
		return func(points, results []float64, _ int) error {
			source.Evaluate(points, results)
			floats.Scale(factor, results)
			return nil
		}
	})
}

func column(rows []float64, count, k int) []float64 {
	var values []float64
	for place := k; place < len(rows); place += count {
		values = append(values, rows[place])
	}
	return values
}
