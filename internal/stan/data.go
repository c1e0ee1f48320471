package stan

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/data"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

// Data are the values of a program's data block.
type Data struct {
	Files []*data.File
	// Set holds constant expressions, which take the place of a file's values.
	Set map[string]string
}

// An UnknownNameError is bad input that sets a name which the model does not have.
type UnknownNameError struct {
	Name string
	error
}

func (e *UnknownNameError) Unwrap() error { return e.error }

// UnknownName returns such an error, with a suggestion from the names that the model has.
func UnknownName(name, reason string, names []string) error {
	return &UnknownNameError{name, fault.Inputf("cannot set %.40q: %s%s", name, reason, fault.Suggest(name, names))}
}

func declarationOf(s *syntax.Statement) data.Declaration {
	d := data.Declaration{Name: s.Target.Text, Integer: s.Type.Name == "int"}
	for _, size := range writtenSizes(s.Type) {
		if size.Kind == syntax.Name || size.Kind == syntax.Number {
			d.Sizes = append(d.Sizes, size.Text)
		} else {
			d.Sizes = append(d.Sizes, "")
		}
	}
	return d
}

// resolve finds a value for each declaration that has one.
func (d Data) resolve(block []*syntax.Statement) (found map[string]data.Variable, notes []string, err error) {
	var names []string
	var wanted []data.Declaration
	for _, s := range block {
		if _, set := d.Set[s.Target.Text]; !set {
			wanted = append(wanted, declarationOf(s))
		}
		names = append(names, s.Target.Text)
	}
	if found, notes, err = data.Resolve(d.Files, wanted); err != nil {
		return nil, nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(d.Set)) {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, nil, UnknownName(name, "the data block has no such variable", names)
		}
		v, err := newFormulaInterpreter(false).constant(name, d.Set[name])
		if err != nil {
			return nil, nil, err
		}
		variable := data.Variable{Dims: v.dims, Values: make([]float64, len(v.cells)), Place: func(int) string { return "--set " + name }}
		if v.isScalar() && len(writtenSizes(block[i].Type)) == 1 {
			variable.Dims = []int{1}
		}
		for k, x := range v.cells {
			variable.Values[k] = x.Float()
		}
		found[name] = variable
	}
	return found, notes, nil
}

// declareData checks a variable against its declaration.
func (in *interpreter) declareData(s *syntax.Statement, found map[string]data.Variable, files []*data.File) {
	name, form := s.Target.Text, in.shapeOf(s.Type)
	given, ok := found[name]
	in.offset = s.Offset
	switch empty := slices.Contains(form.dims, 0); {
	case empty && len(given.Values) == 0:
	case !ok && files == nil:
		in.fail("the variable %s has no value: give it with --data FILE or --set %[1]s=…", name)
	case !ok:
		var unused []string
		for _, file := range files {
			unused = append(unused, file.Names()...)
		}
		unused = slices.DeleteFunc(unused, func(other string) bool { return found[other].Place != nil })
		in.fail("the data have no variable %s: add it, or give --set %[1]s=…%s", name, fault.Suggest(name, unused))
	case !slices.Equal(given.Dims, form.dims):
		in.fail("%s is declared with %s, but has %s (%s)", name, describeSizes(form.dims), describeSizes(given.Dims), given.Place(-1))
	}

	subject := func(i int) string { return fmt.Sprintf("%s%s (%s)", name, subscript(form.dims, i), given.Place(i)) }
	v := in.generate(form, func(i int) cell {
		x := given.Values[i]
		switch {
		case form.integer && !(x == math.Trunc(x) && math.Abs(x) <= math.MaxInt32):
			in.fail("%s is %v, which is not an integer of 32 bits", subject(i), x)
		case math.IsNaN(x):
			return notANumber
		}
		return number(x + 0) // −0 is 0
	})
	in.validate(s.Type, v, subject)
	in.define(s.Target, v)
}

func describeSizes(dims []int) string {
	switch len(dims) {
	case 0:
		return "one number"
	case 1:
		return fault.Count(dims[0], "element")
	}
	return fmt.Sprint("the sizes ", dims)
}
