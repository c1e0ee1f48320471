// Package catalog holds the worked examples. Each is an ordinary formula.
package catalog

import (
	"maps"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/model"
)

// An Example is a named target, with default values for its constants.
type Example struct {
	Name    string
	Summary string
	Formula model.Formula
}

// All returns the examples. The caller may change them.
func All() []Example {
	return []Example{{
		Name:    "wedge",
		Summary: "level curves that pinch along one axis, and yet a radial limit field",
		Formula: model.Formula{PDF: "(1 + x1^2 + x2^2 + x1^8 * x2^2) * exp(-(x1^2 + x2^2))"},
	}, {
		Name:    "gaussian-mixture",
		Summary: "two crossed normals; the limit field jumps on the diagonals",
		Formula: model.Formula{
			PDF: "alpha * exp(-(a^2 * x1^2 + x2^2) / 2) + (1 - alpha) * exp(-(x1^2 + a^2 * x2^2) / 2)",
			Set: map[string]string{"a": "4", "alpha": "0.5"},
		},
	}, {
		Name:    "weibull-mixture",
		Summary: "the same cross with Weibull tails; beta = 1 - 2 delta",
		Formula: model.Formula{
			PDF: "alpha * exp(-(a^2 * x1^2 + x2^2)^delta / 2) + (1 - alpha) * exp(-(x1^2 + a^2 * x2^2)^delta / 2)",
			Set: map[string]string{"a": "4", "alpha": "0.5", "delta": "0.4"},
		},
	}}
}

// Find returns the example of that name.
func Find(name string) (Example, error) {
	var names []string
	for _, example := range All() {
		if example.Name == name {
			return example, nil
		}
		names = append(names, example.Name)
	}
	hint := fault.Suggest(name, names)
	if hint == "" {
		hint = "; the examples are " + model.ListNames(names)
	}
	return Example{}, fault.Inputf("unknown example %.40q%s", name, hint)
}

// Model compiles the example of that name, with some of its constants changed.
func Model(name string, set map[string]string) (*model.Model, error) {
	example, err := Find(name)
	if err != nil {
		return nil, err
	}
	constants := map[string]string{}
	maps.Copy(constants, example.Formula.Set)
	maps.Copy(constants, set)
	example.Formula.Set = constants
	return example.Formula.Compile()
}
