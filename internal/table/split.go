package table

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// split cuts text into rows, and leaves out the empty ones.
func split(text string) (rows []row, separator byte, err error) {
	lines := max(strings.Count(text, "\n"), strings.Count(text, "\r"))
	if lines > MaxLines {
		return nil, 0, fmt.Errorf("the table has more than the limit of %d lines", MaxLines)
	}
	separator = separatorOf(UnixLines(text[:min(len(text), 1<<18)]))
	if countCells(text, separator, lines) > MaxCells {
		return nil, 0, fmt.Errorf("the table has more than the limit of %d cells", MaxCells)
	}
	return slices.AppendSeq(make([]row, 0, lines+1), scan(UnixLines(text), separator)), separator, nil
}

func countCells(text string, separator byte, lines int) (cells int) {
	if separator != ' ' {
		return lines + strings.Count(text, string(separator))
	}
	for i := 1; i < len(text) && cells <= MaxCells; i++ {
		if text[i] <= ' ' && text[i-1] > ' ' {
			cells++
		}
	}
	return cells
}

// separatorOf tries each separator on the start of the text. The rarer ones come first, since commas and
// spaces also occur within cells. One must free the numbers of most rows, and cut a whole row cleanly.
func separatorOf(text string) byte {
	const separators = "\t;|, "
	var numbered [len(separators)]int
	var clean [len(separators)]bool
	lone := 0 // the rows that are one number
	for k := range separators {
		seen := 0
		for r := range scan(text, separators[k]) {
			if seen++; seen > maxTitles {
				break
			}
			if separators[k] == ' ' && r.width == 1 && isValue(r.cells[0]) {
				lone++
			}
			if r.width < 2 || separators[k] == '\t' && (len(r.filled()) < 2 || strings.HasSuffix(r.filled()[0], ",")) {
				continue
			}
			numbers := r.count(isValue)
			if numbers > 0 && !r.isComment() {
				numbered[k]++
			}
			clean[k] = clean[k] || numbers == 0 && !strings.ContainsAny(r.cells[0], "\t;|") || numbers == len(r.filled())
		}
	}
	most := slices.Max(numbered[:])
	if numbered[len(separators)-1] == most && most < lone { // a few cells with spaces do not make a table
		numbered[len(separators)-1] = 0
		most = slices.Max(numbered[:])
	}
	for k := range separators {
		if clean[k] && 2*numbered[k] >= most && (numbered[k] > 0 || separators[k] != ' ') {
			return separators[k]
		}
	}
	return separators[slices.Index(numbered[:], most)]
}

// scan yields the rows that are not empty. Unlike encoding/csv it takes runs of spaces as one separator, knows
// R's \" and, when a quote is never closed, does not swallow the rows that follow.
func scan(text string, separator byte) iter.Seq[row] {
	return func(yield func(row) bool) {
		var store []string // shared by many rows
		for s := (scanner{text: text, separator: separator, line: 1}); s.at < len(text); s.line++ {
			if cap(store)-len(store) < 64 {
				store = make([]string, 0, 4096)
			}
			s.skipBlanks()
			r := row{line: s.line, quoted: s.peek() == '"'}
			for more := true; more; {
				store = append(store, s.cell())
				more = s.peek() != '\n'
				if !more || separator != ' ' {
					s.at++
				}
			}
			r.cells, r.width, r.lastLine, store = store, len(store), s.line, store[len(store):]
			for len(r.cells) > 0 && r.cells[len(r.cells)-1] == "" {
				r.cells = r.cells[:len(r.cells)-1]
			}
			if r.width == 1 && r.quoted && len(r.cells) == 0 { // pandas writes a gap in a lone column as ""
				r.cells = []string{`""`}
			}
			if len(r.cells) > 0 && !yield(r) {
				return
			}
		}
	}
}

type scanner struct {
	text      string
	separator byte
	at, line  int
}

func (s *scanner) peek() byte {
	if s.at < len(s.text) {
		return s.text[s.at]
	}
	return '\n'
}

func (s *scanner) skipBlanks() {
	for s.peek() == ' ' || s.peek() == '\t' && s.separator != '\t' {
		s.at++
	}
}

func (s *scanner) atCellEnd() bool {
	c := s.peek()
	return c == s.separator || c == '\n' || c == '\t' && s.separator == ' '
}

func (s *scanner) cell() string {
	s.skipBlanks()
	start := s.at
	cell, ok := s.quotedCell()
	if !ok {
		for s.at = start; !s.atCellEnd(); {
			s.at++
		}
		cell = s.text[start:s.at]
	}
	s.skipBlanks()
	return strings.TrimSpace(cell)
}

func (s *scanner) quotedCell() (string, bool) {
	if s.peek() != '"' {
		return "", false
	}
	s.at++
	for start, escapes := s.at, 0; ; {
		next := strings.IndexByte(s.text[s.at:], '"')
		if next < 0 {
			return "", false
		}
		end := s.at + next
		s.at = end + 1
		// A backslash before the last quote is the end of a path, unless it pairs with an earlier \".
		if s.text[end-1] == '\\' && (escapes%2 == 1 || s.separator == ' ' || !s.atCellEnd()) {
			escapes++
			continue
		}
		if s.peek() == '"' {
			s.at++
			continue
		}
		if s.separator != ' ' {
			s.skipBlanks()
		}
		if !s.atCellEnd() {
			return "", false
		}
		s.line += strings.Count(s.text[start:end], "\n")
		return s.text[start:end], true
	}
}
