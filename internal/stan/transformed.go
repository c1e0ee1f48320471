package stan

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

// maxTransformed is the most cells of a transformed parameter that is followed. A larger one is a predictor for each row.
const maxTransformed = 1000

// transformed runs a program again for the cells of its transformed parameters. As outputs of the first run they would split its sums.
func transformed(program *syntax.Program, d Data) (names []string, values *graph.Node) {
	declarations := slices.DeleteFunc(slices.Clone(program.Blocks[syntax.TransformedParameters]), func(s *syntax.Statement) bool { return s.Kind != syntax.Declare })
	if len(declarations) == 0 {
		return nil, nil
	}
	shortened := *program
	shortened.Blocks[syntax.Model], shortened.Blocks[syntax.GeneratedQuantities] = nil, nil
	r, _ := runProgram(&shortened, d) // it has succeeded once
	var cells []cell
	for _, s := range declarations {
		v := r.lookUp(s.Target)
		for i := 0; v.kind != tupleKind && len(v.cells) <= maxTransformed && i < len(v.cells); i++ {
			names, cells = append(names, v.name+subscript(v.dims, i)), append(cells, v.cells[i])
		}
	}
	return names, r.Build(graph.New(), cells)[0]
}
