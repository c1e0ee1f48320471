package table

import (
	"encoding/csv"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// A row is the cells of one line, without empty ones at its end.
type row struct {
	line         int
	cells        []string
	decimalComma bool
}

var (
	comment          = regexp.MustCompile("^\\s*(#|```)")
	spreadsheetError = regexp.MustCompile(`^\s*#(N/A|[A-Z/0]+[!?])`)
)

// split cuts text into rows, leaving out comments and empty lines. The last
// line with digits and several cells decides the separator, since titles come first.
func split(text string) ([]row, error) {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "−", "-").Replace(text), "\n")
	separator := ' '
	for i, line := range lines {
		if comment.MatchString(line) && !spreadsheetError.MatchString(line) {
			lines[i] = ""
		} else if own := separatorOf(line); strings.ContainsAny(line, "0123456789") && (own != ' ' || len(strings.Fields(line)) > 1) {
			separator = own
		}
	}

	var rows []row
	for i, line := range lines {
		cells := strings.Fields(line)
		if separator != ' ' && cells != nil {
			reader := csv.NewReader(strings.NewReader(line))
			reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator != '\t'
			if cells, _ = reader.Read(); cells == nil {
				continue
			}
		}
		for k, cell := range cells {
			cells[k] = strings.Trim(strings.TrimSpace(cell), `"`)
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if len(cells) > 0 {
			rows = append(rows, row{line: i + 1, cells: cells})
		}
	}
	return rows, settleDecimalMark(rows)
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

func separatorOf(line string) rune {
	if _, rest, ok := strings.Cut(line, ",]"); ok { // R prints a row's label as [1,]
		line = rest
	}
	for _, separator := range "\t;|," {
		if strings.ContainsRune(strings.TrimSpace(line), separator) {
			return separator
		}
	}
	return ' '
}

// settleDecimalMark reads commas within cells as decimal marks, if some number
// can be read in no other way. 1,234 alone could be a thousand or so.
func settleDecimalMark(rows []row) error {
	var doubtful error
	var comma, point bool
	for _, r := range rows {
		for _, cell := range r.cells {
			whole, fraction, hasComma := strings.Cut(strings.TrimLeft(cell, "+-"), ",")
			switch {
			case !(row{decimalComma: hasComma}).isNumber(cell):
			case !hasComma:
				point = point || strings.Contains(cell, ".")
			case len(fraction) != 3 || len(whole) > 3 || whole == "0":
				comma = true
				fallthrough
			default:
				doubtful = fmt.Errorf("line %d: in %q the comma may mark decimals or thousands; write numbers like 1234.5", r.line, cell)
			}
		}
	}
	if !comma || point {
		return doubtful
	}
	for i := range rows {
		rows[i].decimalComma = true
	}
	return nil
}

func (r row) number(cell string) (float64, bool) {
	if r.decimalComma {
		cell = strings.Replace(cell, ",", ".", 1)
	}
	x, err := strconv.ParseFloat(cell, 64)
	return x, err == nil && x-x == 0
}

func (r row) isNumber(cell string) bool {
	_, ok := r.number(cell)
	return ok
}

// isData reports whether the row is mostly numbers, after a label.
func (r row) isData() bool {
	numbers := len(slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return !r.isNumber(cell) }))
	return 2*numbers >= len(r.filled())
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
