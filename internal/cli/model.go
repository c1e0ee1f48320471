package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/catalog"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/model"
)

// modelFlags say which model a job works on.
type modelFlags struct {
	title   string
	formula model.Formula
	program model.Stan
	set     []string
	execFlags
	release func() // stops what the model has started
}

func (j *job) addModelFlags() {
	flags := j.Flags()
	flags.StringVar(&j.formula.LogPDF, "logpdf", "", "the log density, as a `formula` in Stan's syntax")
	flags.StringVar(&j.formula.PDF, "pdf", "", "the density, as a `formula`; it is carried into log space")
	flags.StringArrayVar(&j.set, "set", nil, "bind a constant or a data value, as `name=value`; may be repeated")
	flags.Var(&count[int]{&j.formula.Dim}, "dim", "make x a vector of this size")
	flags.StringArrayVar(&j.program.Data, "data", nil, "a Stan program's data: a JSON, R dump or table `file`; may be repeated")
	flags.StringArrayVar(&j.program.IncludePaths, "include", nil, "a `folder` to search for a Stan program's #include; may be repeated")
	j.addExecFlags()
}

func (j *job) closeModel() {
	if j.release != nil {
		j.release()
	}
}

func (j *job) loadModel(args []string) (*model.Model, error) {
	isProgram := len(args) == 1 && isFile(args[0])
	if !isProgram && len(j.program.Data)+len(j.program.IncludePaths) > 0 {
		return nil, fault.Inputf("--data and --include go with a Stan program's file; change an example's data with --set")
	}
	if j.wantsExec() {
		return j.loadExec(args)
	}
	j.formula.Set = map[string]string{}
	for _, binding := range j.set {
		name, value, ok := strings.Cut(binding, "=")
		name = strings.TrimSpace(name)
		if _, repeated := j.formula.Set[name]; !ok || repeated || strings.Contains(value, ",") && strings.Contains(value, "=") {
			return nil, fault.Inputf("--set takes one name=value, once for each name, not %.60q", binding)
		}
		j.formula.Set[name] = value
	}
	typed := j.Flags().Changed("logpdf") || j.Flags().Changed("pdf")
	switch {
	case len(args) == 0 && !typed:
		return nil, fault.Inputf("give a model: a Stan program, an example's name (see 'fluidlim examples'), --logpdf, --pdf or --exec")
	case len(args) == 0:
		j.title = cmp.Or(j.formula.LogPDF, j.formula.PDF)
		m, err := j.formula.Compile()
		if err == nil && slices.Contains(m.Parameters(), "e") {
			j.note("e is read as a parameter; for the constant, write exp(…) or e()")
		}
		return m, err
	case typed:
		return nil, fault.Inputf("give the model %.40q or a formula, not both; a formula with spaces needs quotes", args[0])
	case j.formula.Dim != 0:
		return nil, fault.Inputf("--dim goes with a formula: an example or a program has its own dimension")
	case isProgram:
		j.title = strings.Join(slices.Concat(args, j.program.Data, j.set), " ")
		j.program.Path, j.program.Set = args[0], j.formula.Set
		j.program.Note = func(note string) { j.note("%s", note) }
		return j.program.Compile()
	case strings.ContainsAny(args[0], "^(*"):
		return nil, fault.Inputf("a formula goes after --logpdf or --pdf")
	}
	j.title = strings.Join(append([]string{args[0]}, j.set...), " ")
	return catalog.Model(args[0], j.formula.Set)
}

// isFile reports whether a model's name is that of a program, and not of an example or a misplaced formula.
func isFile(name string) bool {
	if strings.EqualFold(filepath.Ext(name), ".stan") {
		return true
	}
	_, notExample := catalog.Find(name)
	info, err := os.Stat(name)
	return notExample != nil && err == nil && !info.IsDir()
}

// point reads a flag's point.
func (j *job) point(flag string) (model.Point, error) {
	p, err := j.problem.Model.ParsePoint(j.Flag(flag).Value.String())
	if err != nil {
		return p, fmt.Errorf("--%s: %w", flag, err)
	}
	return p, nil
}
