// Package catalog holds the worked examples. Each is an ordinary formula or Stan program.
package catalog

import (
	"embed"
	"maps"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/model"
)

// An Example is a named target or chain, with default values for its constants.
type Example struct {
	Name    string
	Summary string
	// One of these is given.
	Formula model.Formula
	Program model.Stan
}

//go:embed programs
var programs embed.FS

func program(name, summary string, data map[string]string) Example {
	source, err := programs.ReadFile("programs/" + name + ".stan")
	if err != nil {
		panic(err)
	}
	return Example{Name: name, Summary: summary, Program: model.Stan{Path: name + ".stan", Source: string(source), Set: data}}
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
	},
		program("funnel", "a neck that narrows without end", map[string]string{"K": "1"}),
		program("banana", "a curved ridge", map[string]string{"bend": "1"}),
		program("eight-schools", "a hierarchical model, centred or not",
			map[string]string{"J": "8", "y": "28,8,-3,7,-1,1,18,12", "sigma": "15,10,16,11,9,11,10,18", "centred": "1"}),
		program("queue", "a chain of its own: one server, on the half-line", map[string]string{"arrival": "1", "service": "2"}),
		program("tandem", "two stations in series, whose flow meets the faces of the quadrant", map[string]string{"arrival": "1", "service": "3,2"}),
		program("threshold-autoregression", "steps that grow with the state, and a slope on each side of 0", map[string]string{"below": "-2", "above": "0.4"}),
	}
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
	constants := example.Constants()
	maps.Copy(constants, set)
	if example.Formula.Set, example.Program.Set = constants, constants; example.Program.Source != "" {
		return example.Program.Compile()
	}
	m, err := example.Formula.Compile()
	if err != nil {
		return nil, err
	}
	return m.WithoutSource(), nil // it is a density, and nobody's program
}

// Constants returns the default values of a formula's constants, or of a program's data.
func (e Example) Constants() map[string]string {
	constants := map[string]string{}
	maps.Copy(constants, e.Formula.Set)
	maps.Copy(constants, e.Program.Set)
	return constants
}
