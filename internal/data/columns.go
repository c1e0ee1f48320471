package data

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/table"
)

// A matcher assigns the columns of one table to variables.
type matcher struct {
	headings []string
	wanted   []Declaration
	owner    map[int]string // the variable that reads each column
}

func (r *resolver) takeColumns(f *File) error {
	t := f.sheet.Table(func(heading string) bool {
		return slices.ContainsFunc(r.wanted, func(d Declaration) bool {
			_, numbered := columnNumber(heading, d.Name, strings.EqualFold)
			return strings.EqualFold(heading, d.Name) || numbered && len(d.Sizes) == 2
		})
	})
	m := matcher{t.Headings, r.wanted, map[int]string{}}
	columns, err := m.match()
	if err != nil {
		return fault.Inputf("%s: %w", f.name, err)
	}
	var body table.Body
	if len(m.owner) > 0 {
		if body, err = t.Read(slices.Collect(maps.Keys(m.owner))); err != nil {
			return fault.Inputf("%s: %w", f.name, err)
		}
	}
	for _, note := range body.Notes {
		r.note(f, note)
	}
	for _, d := range r.wanted {
		if own := columns[d.Name]; own != nil {
			if err := r.claim(d.Name, f); err != nil {
				return err
			}
			if err := r.gather(f, d, t.Headings, body, own); err != nil {
				return err
			}
		}
	}
	var unused []string
	for k, heading := range t.Headings {
		if m.owner[k] == "" && heading != "" {
			unused = append(unused, heading)
		}
	}
	r.noteUnused(f, "column", unused)
	return nil
}

// gather makes a variable of its columns.
func (r *resolver) gather(f *File, d Declaration, headings []string, body table.Body, columns []int) error {
	rows, width := len(body.Lines), len(columns)
	v := Variable{Dims: []int{rows, width}[:len(d.Sizes)], Values: make([]float64, rows*width)}
	for k, column := range columns {
		for i, x := range body.Columns[column] {
			v.Values[i*width+k] = x
		}
	}
	lines := body.Lines
	v.Place = func(i int) string {
		if i < 0 || i >= rows*width {
			return fmt.Sprintf("%s, column %q", f.name, headings[columns[0]])
		}
		return fmt.Sprintf("%s, line %d, column %q", f.name, lines[i/width], headings[columns[i%width]])
	}
	if len(d.Sizes) == 0 {
		if i := slices.IndexFunc(v.Values, func(x float64) bool { return x != v.Values[0] }); i >= 0 {
			return fault.Inputf("%s: %s is declared a single number, but this row has %v and the first has %v", v.Place(i), d.Name, v.Values[i], v.Values[0])
		}
		v.Dims, v.Values = nil, v.Values[:1]
	}
	r.found[d.Name] = v
	for k, size := range d.Sizes {
		if _, ok := r.implied[size]; !ok {
			place := f.name + []string{", the number of rows", ", the number of columns of " + d.Name}[k]
			r.implied[size] = Variable{Values: []float64{float64(v.Dims[k])}, Place: func(int) string { return place }}
		}
	}
	return nil
}

// match returns the columns of each variable. Exact headings are assigned before those in another case.
// Sizes come last and must be exact, since a column n is seldom the number of rows N.
func (m matcher) match() (map[string][]int, error) {
	isSize := map[string]bool{}
	for _, d := range m.wanted {
		for _, size := range d.Sizes {
			isSize[size] = true
		}
	}
	exactly := func(a, b string) bool { return a == b }
	columns := map[string][]int{}
	for pass, equal := range []func(a, b string) bool{exactly, strings.EqualFold, exactly} {
		taken := maps.Clone(m.owner)
		for _, d := range m.wanted {
			if columns[d.Name] != nil || isSize[d.Name] != (pass == 2) {
				continue
			}
			own, err := m.find(d, equal, taken)
			if err != nil {
				return nil, err
			}
			for _, k := range own {
				if other := m.owner[k]; other != "" && pass == 1 {
					return nil, fmt.Errorf("the column %q could be %s or %s; spell it as the model does", m.headings[k], other, d.Name)
				}
				m.owner[k] = d.Name
			}
			columns[d.Name] = own
		}
	}
	return columns, nil
}

// find returns the column of a variable, or the columns of a matrix in order.
func (m matcher) find(d Declaration, equal func(a, b string) bool, taken map[int]string) (columns []int, err error) {
	const plain = -1
	byNumber := map[int]int{}
	for k, heading := range m.headings {
		number, ok := plain, equal(heading, d.Name)
		if !ok && len(d.Sizes) >= 2 {
			number, ok = columnNumber(heading, d.Name, equal)
		}
		if !ok || taken[k] != "" {
			continue
		}
		if other, ok := byNumber[number]; ok {
			return nil, fmt.Errorf("columns %d and %d, %q and %q, both match %s; rename one", other+1, k+1, m.headings[other], heading, d.Name)
		}
		byNumber[number] = k
	}
	numbers := slices.Sorted(maps.Keys(byNumber))
	for i, number := range numbers {
		heading := m.headings[byNumber[number]]
		switch expected := min(numbers[0], 1) + i; {
		case len(d.Sizes) > 2:
			return nil, fmt.Errorf("%s has %d dimensions, which a table cannot hold; give it in JSON", d.Name, len(d.Sizes))
		case i > 0 && numbers[0] == plain:
			return nil, fmt.Errorf("both %q and %q match the matrix %s; number all its columns, or rename the first", m.headings[byNumber[plain]], heading, d.Name)
		case number != expected:
			return nil, fmt.Errorf("the matrix %s has a column %q, but none numbered %d", d.Name, heading, expected)
		}
		columns = append(columns, byNumber[number])
	}
	return columns, nil
}

var numbering = regexp.MustCompile(`^(?:[._ ]?(\d{1,9})|\.(\d{1,9})\.|\[,? ?(\d{1,9})\])$`)

// columnNumber reads headings such as X1, X.1, X_1 and X[1].
func columnNumber(heading, name string, equal func(a, b string) bool) (int, bool) {
	if len(heading) <= len(name) || !equal(heading[:len(name)], name) {
		return 0, false
	}
	parts := numbering.FindStringSubmatch(heading[len(name):])
	if parts == nil {
		return 0, false
	}
	number, err := strconv.Atoi(strings.Join(parts[1:], ""))
	return number, err == nil
}
