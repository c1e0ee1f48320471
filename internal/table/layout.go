package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
)

func linesOf(rows []row) (lines []int) {
	for _, r := range rows {
		lines = append(lines, r.line)
	}
	return lines
}

func (g *reading) skipTitles(titles []row) error {
	for _, r := range titles {
		if n := r.count(isValue); n >= min(2, len(g.header.cells)) && n == r.count(isFilled) {
			return fmt.Errorf("line %d is a row of numbers above the headings on line %d; keep one table in a file", r.line, g.header.line)
		}
	}
	g.note("skipped text above the headings", linesOf(titles))
	return nil
}

var rule = regexp.MustCompile(`^[-=:+| ]{3,}$`)

// skipComments drops comments, and a rule under the headings. A full row that starts with a label such as #12 is data.
func (g *reading) skipComments() {
	var lines []int
	if len(g.rows) > 0 && len(g.header.cells) > 1 && g.rows[0].count(rule.MatchString) == g.rows[0].count(isFilled) {
		lines, g.rows = linesOf(g.rows[:1]), g.rows[1:]
	}
	g.rows = slices.DeleteFunc(g.rows, func(r row) bool {
		skip := r.isComment() && (r.width != g.header.width || r.count(isValue) == 0 || r.cells[0] == "#" || strings.HasPrefix(r.cells[0], "# "))
		if skip {
			lines = append(lines, r.line)
		}
		return skip
	})
	g.note("skipped comments", lines)
}

var (
	footnote = regexp.MustCompile(`^(?i:[*†‡(©]|(foot)?notes?\b|sources?\b|.*\pL:|(\S+\s+){3})`)
	credit   = regexp.MustCompile(`^(?i:[*†‡©]+ ?\pL|©|((foot)?notes?|sources?):)`)
)

// cutFootnotes drops text below the last row of numbers, from where an empty row or the wording sets it apart.
// A bare label may be a row whose values are missing, and stays.
func (g *reading) cutFootnotes() (lines []int) {
	end := len(g.rows)
	for i := end - 1; i > 0; i-- {
		r := g.rows[i]
		prose := footnote.MatchString(strings.Join(r.filled(), " "))
		if r.count(isMissing) > len(r.cells)-r.count(isFilled) || r.count(isValue) > 0 && !g.isSentence(r, prose) {
			break
		}
		if g.afterEmptyRow(i) || prose && (r.count(isFilled) == 1 || r.width != g.header.width) || g.isSentence(r, prose) {
			end = i
		}
	}
	lines, g.rows = linesOf(g.rows[end:]), g.rows[:end]
	return lines
}

// isSentence recognizes prose that the separator has cut up, so that a year in it looks like a value.
func (g *reading) isSentence(r row, prose bool) bool {
	first := g.rows[0]
	return credit.MatchString(r.cells[0]) && !credit.MatchString(first.cells[0]) ||
		prose && g.separator == ' ' && !r.quoted && !isValue(r.cells[0]) && r.width != first.width && 2*r.count(isValue) < r.width
}

func (g *reading) afterEmptyRow(i int) bool { return i > 0 && g.rows[i].line > g.rows[i-1].lastLine+1 }

// align puts each cell under its heading. A stray separator moves cells to the wrong column, so the widths must agree.
func (g *reading) align() error {
	switch {
	case len(g.rows) == 0:
		return nil
	case g.separator == ' ' && g.header.cells[0] == "#" && g.rows[0].width == g.header.width-1:
		g.shift = -1
	case g.hasRowNames():
		g.shift = 1
		g.Notes = append(g.Notes, "took the first column, which has no heading, for row names")
	case g.separator == ',' && g.header.width == 1 && !g.countsRows():
		for i, r := range g.rows { // decimal commas in a lone column need no quotes
			g.rows[i].cells, g.rows[i].width = []string{strings.Join(r.cells, ",")}, 1
		}
	}
	for k := range g.used {
		g.used[k] += g.shift
	}

	width := g.header.width + g.shift
	var uneven, joined, unheaded []int
	for _, r := range g.rows {
		if len(r.cells) > width || g.separator == ' ' && r.width != width {
			return fmt.Errorf("line %d has %s, but line %d has %s; look for a missing cell, or a decimal comma or other separator within one",
				r.line, fault.Count(len(r.cells), "cell"), g.header.line, fault.Count(g.header.width, "heading"))
		}
		if r.width != width && (r.width < width || r.width != g.rows[0].width) {
			uneven = append(uneven, r.line)
		}
		if len(r.cells) > len(g.header.cells)+g.shift {
			unheaded = append(unheaded, r.line)
		}
		if r.lastLine > r.line && r.count(func(cell string) bool { return strings.Count(cell, string(g.separator)) >= width-1 }) > 0 {
			joined = append(joined, r.line)
		}
	}
	g.note("the number of cells differs from that of the headings, and they were matched from the left", uneven)
	g.note("left out cells to the right of the last heading", unheaded)
	g.note("a quoted cell runs on into the next line, which is not read as a row of its own", joined)
	return nil
}

// hasRowNames recognizes R's write.table, which gives row names no heading. Between commas, only
// quotes tell them from the whole part of a number.
func (g *reading) hasRowNames() bool {
	quoted, named := true, true
	for _, r := range g.rows {
		if r.width != g.header.width+1 {
			return false
		}
		quoted, named = quoted && r.quoted, named && !isValue(r.cells[0])
	}
	filled := slices.ContainsFunc(g.rows, func(r row) bool { return len(r.cells) == r.width })
	return filled && (quoted || g.separator != ',' && (named || g.countsRows()))
}

// countsRows reports whether the first column numbers the rows, with more beside it.
func (g *reading) countsRows() bool {
	var column row
	for _, r := range g.rows {
		if len(r.cells) < 2 {
			return false
		}
		column.cells = append(column.cells, r.cells[0])
	}
	return column.cells[0] != "" && column.isCounting(len(g.rows))
}

// noteEmptyRows names the lines between rows.
func (g *reading) noteEmptyRows(rows []row) {
	var lines []int
	for i := 1; i < len(rows) && rows[i].line <= g.Lines[len(g.Lines)-1]; i++ {
		for line := rows[i-1].lastLine + 1; line < rows[i].line; line++ {
			lines = append(lines, line)
		}
	}
	g.note("skipped empty rows", lines)
}
