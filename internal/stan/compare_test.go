package stan

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/syntax"
	"github.com/fluidlim/fluidlim/internal/vm"
)

func compileWith(source string, d Data) (Result, error) {
	program, err := syntax.ParseProgram("test.stan", source, func(name, _ string) (string, string, error) {
		text, err := os.ReadFile(filepath.Join("testdata", name))
		return name, string(text), err
	})
	if err != nil {
		return Result{}, err
	}
	return Compile(graph.New(), program, d)
}

// evaluatorOf gives the log density and then its gradient, in float64 as a sampler computes them.
func evaluatorOf(r Result) func(point []float64) []float64 {
	density := graph.ToLogSpace(r.LogDensity)
	e := vm.NewEvaluator(density, graph.Gradient(density, r.Position))
	return func(point []float64) []float64 { return slices.Concat(e.Evaluate(point, 0)...) }
}

func inFloat64(r Result, at ...[]float64) (values [][]float64) {
	evaluate := evaluatorOf(r)
	for _, point := range at {
		values = append(values, evaluate(point))
	}
	return values
}

func isZeroDensity(x float64) bool { return math.IsNaN(x) || math.IsInf(x, -1) }

func agree(a, b float64) bool { return math.Abs(a-b) <= 1e-10*(1+math.Abs(b)) }

func readReferences(t *testing.T, name string) map[string][][]float64 {
	references := map[string][][]float64{}
	for line := range strings.Lines(readFile(t, filepath.Join("testdata", name+".jsonl"))) {
		var r reference
		must(t, json.Unmarshal([]byte(line), &r))
		references[r.Case] = r.Values
	}
	return references
}

func TestCasesMatchCmdStan(t *testing.T) {
	for _, name := range suites {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, references := readSuite(t, name), readReferences(t, name)
			for _, line := range s.cases {
				source := s.source(func(other int, block string) string { return map[int]string{line: block}[other] })
				if want, ok := references[s.lines[line]]; !ok {
					t.Errorf("%s has no reference: regenerate them", s.lines[line])
				} else if err := compareCase(source, want, strings.Contains(s.lines[line], "~")); err != nil {
					t.Errorf("line %d, %s: %v", line+1, s.lines[line], err)
				}
			}
		})
	}
}

func compareCase(source string, want [][]float64, dropsConstants bool) error {
	r, err := compileWith(source, Data{})
	if errors.Is(err, fault.ErrInput) && want[0] == nil && want[1] == nil && !strings.Contains(err.Error(), "support") {
		return nil // what Stan rejects everywhere may be refused
	} else if err != nil {
		return err
	}
	at := points(r.Position.Len)
	got := inFloat64(r, at...)
	if dropsConstants {
		first := slices.IndexFunc(want, func(values []float64) bool { return values != nil })
		constant := got[first][0] - want[first][0]
		got[0][0], got[1][0] = got[0][0]-constant, got[1][0]-constant
	}
	for i := range at {
		if len(want[i]) == 1 { // without CmdStan's gradient, difference quotients serve
			evaluate := evaluatorOf(r)
			quotients := fd.Gradient(nil, func(x []float64) float64 { return evaluate(x)[0] }, at[i], &fd.Settings{Formula: fd.Central})
			if !floats.EqualApprox(got[i][1:], quotients, 1e-8) {
				return fmt.Errorf("at point %d the gradient is %v, and the quotients are %v", i+1, got[i][1:], quotients)
			}
		}
		if want[i] == nil != isZeroDensity(got[i][0]) || !floats.EqualFunc(got[i][:len(want[i])], want[i], agree) {
			return fmt.Errorf("at point %d\n got %v\nwant %v", i+1, got[i], want[i])
		}
	}
	if dropsConstants || !strings.Contains(source, "vector[27] z;") || strings.Contains(source, "transformed parameters") {
		return nil
	}

	// Arithmetic on data takes another path, so z is made data too.
	asData := strings.Replace(source, "}\nparameters {\n  vector[27] z;", "vector[27] z = "+strings.ReplaceAll(fmt.Sprint(at[0]), " ", ",")+"';\n}\nparameters { real unused;", 1)
	switch r, err = compileWith(asData, Data{}); {
	case err != nil && want[0] != nil:
		return fmt.Errorf("on data: %w", err)
	case err != nil:
		return nil
	}
	if value := inFloat64(r, []float64{0})[0][0]; want[0] == nil != isZeroDensity(value) || want[0] != nil && !agree(value, want[0][0]) {
		return fmt.Errorf("on data it is %v, want %v", value, want[0])
	}
	return nil
}

func TestCasesCoverTheLibrary(t *testing.T) {
	used := map[string]bool{"cov_exp_quad": true, "get_lp": true, "if_else": true} // Stan has dropped these; TestOlderSyntax has them
	for _, name := range suites {
		for _, call := range regexp.MustCompile(`(\w+)[(\[]`).FindAllStringSubmatch(strings.Join(readSuite(t, name).lines, "\n"), -1) {
			used[call[1]] = true
		}
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(library)), slices.Sorted(maps.Keys(structures)), slices.Sorted(maps.Keys(higherOrder))) {
		if !used[name] && !strings.HasSuffix(name, drawSuffix) && scalars[name] == nil { // those have tests of their own
			t.Errorf("%s is in no program that is compared with CmdStan", name)
		}
	}
}
