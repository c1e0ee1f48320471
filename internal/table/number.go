package table

import (
	"fmt"
	"iter"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// grouped matches a number with marks between its thousands, by its decimal mark.
var grouped = map[byte]*regexp.Regexp{
	'.': regexp.MustCompile(`^[+-]?[1-9]\d{0,2}([,'’\p{Zs}]\d{3})+(\.\d*)?$`),
	',': regexp.MustCompile(`^[+-]?[1-9]\d{0,2}([.'’\p{Zs}]\d{3})+(,\d*)?$`),
}

// parse reads a number, perhaps infinite, whose decimal mark is a point or a comma.
func parse(cell string, mark byte) (float64, bool) {
	cell = strings.ReplaceAll(cell, "−", "-")
	if cell == "" || !strings.Contains("0123456789+-.,iI", cell[:1]) || strings.ContainsAny(cell, "xX_") {
		return 0, false
	}
	if mark == '.' || !strings.Contains(cell, ".") {
		plain := cell
		if mark == ',' {
			plain = strings.Replace(cell, ",", ".", 1)
		}
		if x, err := strconv.ParseFloat(plain, 64); err == nil {
			return x, !math.IsNaN(x)
		}
	}
	if !grouped[mark].MatchString(cell) {
		return 0, false
	}
	x, err := strconv.ParseFloat(strings.Map(func(c rune) rune {
		switch {
		case c == rune(mark):
			return '.'
		case c == '-' || '0' <= c && c <= '9':
			return c
		}
		return -1
	}, cell), 64)
	return x, err == nil
}

// value reads a number or a truth value.
func value(cell string, mark byte) (float64, bool) {
	switch {
	case strings.EqualFold(cell, "true"):
		return 1, true
	case strings.EqualFold(cell, "false"):
		return 0, true
	}
	return parse(cell, mark)
}

func isValue(cell string) bool {
	_, ok := value(cell, '.')
	if !ok {
		_, ok = parse(cell, ',')
	}
	return ok
}

// isMissing reports whether the cell is one of the usual signs for no value.
func isMissing(cell string) bool { return missing.MatchString(cell) }

var missing = regexp.MustCompile(`^(?i:|""|<?NA>?|NaN|N/A|null|none|missing|[-–—.?]+|#(N/A|[A-Z/0]+[!?]))$`)

// A witness is a cell that bears on the decimal mark.
type witness struct {
	line int
	cell string
}

// marks holds the first number that needs a decimal point, the first that needs a comma,
// and the first like 1,234 and like 1.234, which can be read either way.
type marks struct{ point, comma, eitherComma, eitherPoint witness }

func marksOf(cells iter.Seq2[int, string]) (m marks) {
	for line, cell := range cells {
		hasComma := strings.Contains(cell, ",")
		if !hasComma && (m.point.line > 0 || !strings.Contains(cell, ".")) || hasComma && m.comma.line > 0 && !strings.Contains(cell, ".") {
			continue
		}
		_, point := parse(cell, '.')
		_, comma := parse(cell, ',')
		var first *witness
		switch {
		case point && comma && hasComma:
			first = &m.eitherComma
		case point && comma:
			first = &m.eitherPoint
		case point:
			first = &m.point
		case comma:
			first = &m.comma
		}
		if first != nil && first.line == 0 {
			*first = witness{line, cell}
		}
	}
	return m
}

func (w witness) doubt(mark string) error {
	return fmt.Errorf("line %d: in %.40q the %s may mark decimals or thousands; write numbers like 1234.5", w.line, w.cell, mark)
}
