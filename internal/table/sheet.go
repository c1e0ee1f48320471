package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Sheet is a table with headings, among whatever else was saved with it.
type Sheet struct {
	rows      []row
	separator byte
}

// maxTitles is the number of rows among which the headings are sought.
const maxTitles = 200

// NewSheet cuts text into cells.
func NewSheet(text string) (*Sheet, error) {
	rows, separator, err := split(text)
	if err != nil {
		return nil, err
	}
	s := &Sheet{rows, separator}
	if len(rows) == 0 {
		return nil, errors.New("the table is empty")
	}
	if !slices.ContainsFunc(rows[:min(len(rows), maxTitles)], func(r row) bool { return r.count(isValue) < r.count(isFilled) }) {
		return nil, errors.New("the table has no headings; add a first line with the names of the variables")
	}
	return s, nil
}

func isFilled(cell string) bool { return cell != "" }

// A Table is a sheet whose row of headings has been chosen.
type Table struct {
	Headings []string
	sheet    *Sheet
	header   int
}

// Table finds the headings: the row that names most of what is wanted or, failing that, the fullest row of text.
func (s *Sheet) Table(wanted func(heading string) bool) *Table {
	t := &Table{sheet: s}
	var best []int
	widestText, adjacent := 0, false
	for i, r := range s.rows[:min(len(s.rows), maxTitles)] {
		r = r.uncommented()
		values, filled, names := r.count(isValue), r.count(isFilled), r.count(wanted)
		text := 0
		if values == 0 {
			text, widestText = 1, max(widestText, filled)
		} else if filled <= widestText {
			names = 0 // a cell such as y or n, in the table's body
		}
		score := []int{min(names, 1), text, names, filled}
		if order := slices.Compare(score, best); order > 0 || order == 0 && adjacent && names > 0 {
			t.Headings, t.header, best, adjacent = r.cells, i, score, true
		}
		adjacent = adjacent && values == 0
	}
	return t
}

// uncommented drops the # that numpy puts before headings.
func (r row) uncommented() row {
	if r.isComment() && r.cells[0] != "#" {
		r.cells = slices.Clone(r.cells)
		r.cells[0] = strings.TrimLeft(r.cells[0], "# ")
	}
	return r
}

// A Body is the numbers in some columns of a table.
type Body struct {
	Columns map[int][]float64
	Lines   []int    // of each row
	Notes   []string // what was left out, or read in a way that may surprise
}

// A reading is the work on one body.
type reading struct {
	Body
	header    row
	rows      []row
	separator byte
	used      []int // the columns, ascending
	shift     int   // of the cells from their headings
	mark      byte
}

// Read returns the given columns, in which every cell must be a number or a truth value.
func (t *Table) Read(columns []int) (Body, error) {
	all := t.sheet.rows
	g := &reading{header: all[t.header].uncommented(), rows: slices.Clone(all[t.header+1:]), separator: t.sheet.separator}
	g.used = slices.Compact(slices.Sorted(slices.Values(columns)))
	if err := g.skipTitles(all[:t.header]); err != nil {
		return Body{}, err
	}
	g.skipComments()
	footnotes := g.cutFootnotes()
	for _, step := range []func() error{g.align, g.settleMark, g.cutTotals, g.convert} {
		if err := step(); err != nil {
			return Body{}, err
		}
	}
	g.note("skipped text below the table", footnotes)
	g.noteEmptyRows(all[t.header:])
	return g.Body, nil
}

// note says that something holds of the given lines, if there are any.
func (g *reading) note(what string, lines []int) {
	if len(lines) == 1 {
		g.Notes = append(g.Notes, fmt.Sprintf("%s (line %d)", what, lines[0]))
	} else if len(lines) > 1 {
		g.Notes = append(g.Notes, fmt.Sprintf("%s (lines %s)", what, List(lines)))
	}
}

// List joins the first few items, and counts the rest.
func List[T any](items []T) string {
	const shown = 8
	var words []string
	for _, item := range items[:min(len(items), shown)] {
		words = append(words, fmt.Sprint(item))
	}
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(words, ", "), len(items)-shown)
	}
	return strings.Join(words, ", ")
}

// settleMark takes the decimal mark from the columns in use. The others only decide numbers such as 1,234.
func (g *reading) settleMark() error {
	m := marksOf(cellsOf(g.rows, g.used...))
	if m.point.line > 0 && m.comma.line > 0 {
		return fmt.Errorf("line %d has a decimal point in %.40q, but line %d has a decimal comma in %.40q; use one of them throughout",
			m.point.line, m.point.cell, m.comma.line, m.comma.cell)
	}
	doubtfulPoint := m.eitherPoint.line > 0 && (g.separator == ';' || g.separator == '\t')
	if m.point.line+m.comma.line == 0 && (m.eitherComma.line > 0 || doubtfulPoint) {
		others := marksOf(cellsOf(g.rows))
		switch {
		case others.point.line > 0 && others.comma.line == 0:
		case m.eitherPoint.line > 0 && (g.separator == ';' || others.comma.line > 0):
			return m.eitherPoint.doubt("point")
		case others.comma.line > 0 && others.point.line == 0:
			m.comma = others.comma
		case m.eitherComma.line > 0:
			return m.eitherComma.doubt("comma")
		}
	}
	thousands := m.eitherComma
	if g.mark = '.'; m.comma.line > 0 {
		g.mark, thousands = ',', m.eitherPoint
	}
	if x, ok := parse(thousands.cell, g.mark); ok {
		g.note(fmt.Sprintf("read %q as %v, going by the decimal mark of the other numbers", thousands.cell, x), []int{thousands.line})
	}
	return nil
}

func (g *reading) convert() error {
	if len(g.rows) == 0 {
		return fmt.Errorf("there are no rows of data below the headings on line %d", g.header.line)
	}
	columns := make([][]float64, len(g.used))
	g.Columns, g.Lines = map[int][]float64{}, make([]int, len(g.rows))
	for k, column := range g.used {
		columns[k] = make([]float64, len(g.rows))
		g.Columns[column-g.shift] = columns[k]
	}
	for i, r := range g.rows {
		g.Lines[i] = r.line
		for k, column := range g.used {
			var ok bool
			if columns[k][i], ok = value(r.cell(column), g.mark); !ok {
				return fmt.Errorf("line %d, column %.60q: %s", r.line, g.header.cell(column-g.shift), complaint(r.cell(column)))
			}
		}
	}
	return nil
}

func complaint(cell string) string {
	switch {
	case cell == "" || cell == `""`:
		return "the cell is empty; fill it in or delete the row"
	case isMissing(cell):
		return fmt.Sprintf("the value is missing (%.40q); fill it in or delete the row", cell)
	}
	return fmt.Sprintf("%.40q is not a number of the form -1234.5", cell)
}
