package table

import (
	"fmt"
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// A row is the cells of one record, without empty ones at its end.
type row struct {
	line, lastLine int // they differ if a quoted cell holds line breaks
	cells          []string
	width          int  // with the empty cells
	quoted         bool // the first cell
	decimalComma   bool
}

var spreadsheetError = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?])`)

func (r row) isComment() bool {
	first := r.cells[0]
	return !r.quoted && (strings.HasPrefix(first, "#") && !spreadsheetError.MatchString(first) || strings.HasPrefix(first, "```"))
}

func (r row) cell(column int) string {
	if column < len(r.cells) {
		return r.cells[column]
	}
	return ""
}

func (r row) count(is func(cell string) bool) (n int) {
	for _, cell := range r.cells {
		if is(cell) {
			n++
		}
	}
	return n
}

// cellsOf yields the line and text of each cell in the given columns, or in all if there are none.
func cellsOf(rows []row, columns ...int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for _, r := range rows {
			for k, cell := range r.cells {
				if _, ok := slices.BinarySearch(columns, k); (ok || columns == nil) && !yield(r.line, cell) {
					return
				}
			}
		}
	}
}

// filled returns the cells from the first that is not empty.
func (r row) filled() []string {
	return r.cells[slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" }):]
}

// withoutMargin drops the leading columns that are empty in every row.
func withoutMargin(rows []row) []row {
	margin := math.MaxInt
	for _, r := range rows {
		margin = min(margin, len(r.cells)-len(r.filled()))
	}
	for i := range rows {
		rows[i].cells = rows[i].cells[margin:]
	}
	return rows
}

// settleDecimalMark reads commas within cells as decimal marks, if some number
// can be read in no other way. 1,234 alone could be a thousand or so.
func settleDecimalMark(rows []row) error {
	switch m := marksOf(cellsOf(rows)); {
	case m.comma.line > 0 && m.point.line+m.eitherPoint.line > 0:
		return m.comma.doubt("comma")
	case m.comma.line > 0:
		for i := range rows {
			rows[i].decimalComma = true
		}
	case m.eitherComma.line > 0:
		return m.eitherComma.doubt("comma")
	}
	return nil
}

func (r row) number(cell string) (float64, bool) {
	mark := byte('.')
	if r.decimalComma {
		mark = ','
	}
	x, ok := parse(cell, mark)
	return x, ok && x-x == 0
}

func (r row) isNumber(cell string) bool {
	_, ok := r.number(cell)
	return ok
}

// isData reports whether the row is mostly numbers, after a label.
func (r row) isData() bool {
	return 2*r.count(r.isNumber) >= len(r.filled())
}

// isCounting reports whether the row is n consecutive whole numbers from 0 or 1.
func (r row) isCounting(n int) bool {
	first, _ := strconv.Atoi(r.cells[max(len(r.cells)-n, 0)])
	for i, cell := range r.cells[max(len(r.cells)-n, 0):] {
		if cell != strconv.Itoa(first+i) {
			return false
		}
	}
	return len(r.filled()) == n && (first == 0 || first == 1)
}

// lastCells returns the row's n headings, after any corner cell, or nil.
func (r row) lastCells(n int) []string {
	if extra := len(r.filled()) - n; extra == 0 || extra == 1 {
		return r.filled()[extra:]
	}
	return nil
}

func (r row) numbers(n int) ([]float64, error) {
	if len(r.cells) != n {
		return nil, fmt.Errorf("line %d has %s, but the model has %s", r.line, fault.Count(len(r.cells), "cell"), fault.Count(n, "parameter"))
	}
	numbers := make([]float64, n)
	for i, cell := range r.cells {
		var ok bool
		if cell == "" {
			return nil, fmt.Errorf("line %d, number %d: the cell is empty", r.line, i+1)
		}
		if numbers[i], ok = r.number(cell); !ok {
			return nil, fmt.Errorf("line %d, number %d: %.40q is not a number of the form -1234.5", r.line, i+1, cell)
		}
	}
	return numbers, nil
}
