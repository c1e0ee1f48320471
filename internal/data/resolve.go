package data

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/table"
)

// A resolver gathers the wanted variables from several files.
type resolver struct {
	wanted  []Declaration
	found   map[string]Variable
	origin  map[string]string   // the file of each variable
	implied map[string]Variable // sizes that the shape of a table gives
	arrays  map[string]*array
	notes   []string
}

// Resolve finds the wanted variables, each with its declared rank. Those that no file has are left out.
// The notes tell the user what was skipped. Sizes, integrality and bounds are for the caller to check.
func Resolve(files []*File, wanted []Declaration) (found map[string]Variable, notes []string, err error) {
	r := &resolver{wanted: wanted, found: map[string]Variable{}, origin: map[string]string{}, implied: map[string]Variable{}, arrays: map[string]*array{}}
	for _, f := range files {
		take := r.takeArrays
		if f.sheet != nil {
			take = r.takeColumns
		}
		if err := take(f); err != nil {
			return nil, nil, err
		}
	}
	for _, d := range wanted { // in order, since sizes are declared before their use
		if a := r.arrays[d.Name]; a != nil {
			if r.found[d.Name], err = a.variable(r.sizes(d)); err != nil {
				return nil, nil, err
			}
		} else if size, ok := r.implied[d.Name]; ok && r.origin[d.Name] == "" && d.Integer && len(d.Sizes) == 0 {
			r.found[d.Name] = size
		}
	}
	return r.found, r.notes, nil
}

// claim records where a variable is given.
func (r *resolver) claim(name string, f *File) error {
	if earlier, ok := r.origin[name]; ok {
		return fault.Inputf("%s is given by both %s and %s; remove one", name, earlier, f.name)
	}
	r.origin[name] = f.name
	return nil
}

func (r *resolver) note(f *File, text string) { r.notes = append(r.notes, f.name+": "+text) }

func (r *resolver) noteUnused(f *File, noun string, names []string) {
	for i, name := range names {
		names[i] = fmt.Sprintf("%.60q", name)
	}
	if len(names) > 0 {
		r.note(f, fmt.Sprintf("the model does not read %s: %s", fault.Count(len(names), noun), table.List(names)))
	}
}

func (r *resolver) takeArrays(f *File) error {
	byName := map[string][]*array{}
	for _, a := range f.arrays {
		byName[a.name] = append(byName[a.name], a)
	}
	usedLists := map[string]bool{}
	for _, d := range r.wanted {
		given := byName[d.Name]
		if isMember := func(a *array) bool { return a.list != "" }; slices.ContainsFunc(given, func(a *array) bool { return !isMember(a) }) {
			given = slices.DeleteFunc(given, isMember)
		}
		if len(given) == 0 {
			continue
		}
		a := given[0]
		if len(given) > 1 {
			return a.errorf(given[1].start, "%s is given a second time, after %s; remove one", d.Name, a.place(a.start))
		}
		if err := r.claim(d.Name, f); err != nil {
			return err
		}
		if r.arrays[d.Name], usedLists[a.list] = a, true; a.note != "" {
			r.note(f, a.note)
		}
	}
	var unused []string
	for _, a := range f.arrays {
		if a.name != "" && r.arrays[a.name] != a && !usedLists[a.name+"$"] {
			unused = append(unused, strings.TrimPrefix(a.list, "$")+a.name)
		}
	}
	r.noteUnused(f, "variable", unused)
	return nil
}

// sizes returns the declared sizes, with -1 for those that the data so far do not tell.
func (r *resolver) sizes(d Declaration) []int {
	sizes := make([]int, len(d.Sizes))
	for k, size := range d.Sizes {
		sizes[k] = -1
		if n, err := strconv.Atoi(size); err == nil {
			sizes[k] = n
		} else if v := r.found[size]; len(v.Values) == 1 && v.Values[0] >= 0 && v.Values[0] <= math.MaxInt32 {
			sizes[k] = int(v.Values[0])
		}
	}
	return sizes
}

func (a *array) variable(declared []int) (Variable, error) {
	if a.flaw != "" {
		return Variable{}, a.errorf(a.flawAt, "%s", a.flaw)
	}
	dims, ok := reshape(a.dims, declared)
	if !ok {
		want := "a single number"
		if len(declared) > 0 {
			want = "with " + fault.Count(len(declared), "dimension")
		}
		return Variable{}, a.errorf(a.start, "%s has size %s, but is declared %s", a.name, shape(a.dims), want)
	}
	return Variable{dims, a.values, func(i int) string {
		if i < 0 || i >= len(a.values) {
			return a.place(a.start)
		}
		return fmt.Sprintf("%s (%s)", a.place(int(a.offsets[i])), element(a.name, dims, i))
	}}, nil
}

// reshape gives dims the declared rank, where the order of the values leaves no doubt. R has no scalars
// and drops dimensions of length 1, and an empty list cannot show the sizes within it.
func reshape(dims, declared []int) ([]int, bool) {
	long := func(sizes []int) []int {
		return slices.DeleteFunc(slices.Clone(sizes), func(n int) bool { return n == 1 })
	}
	known := !slices.Contains(declared, -1)
	switch {
	case len(dims) == len(declared):
		return dims, true
	case len(dims) < len(declared) && slices.Contains(dims, 0):
		if len(dims) == 1 && slices.Contains(declared, 0) {
			dims = nil
		}
		dims = slices.Clone(dims)
		for _, n := range declared[len(dims):] {
			dims = append(dims, max(n, 0))
		}
		return dims, true
	case len(long(dims)) == 0:
		return append([]int(nil), slices.Repeat([]int{1}, len(declared))...), true
	case len(declared) == 1 && len(long(dims)) == 1:
		return long(dims), true
	}
	return declared, known && slices.Equal(long(dims), long(declared))
}

func shape(dims []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(dims), "[]"), " ", " × ")
}
