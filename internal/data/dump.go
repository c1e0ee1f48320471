package data

import (
	"errors"
	"strings"

	"github.com/fluidlim/fluidlim/internal/table"
)

// A dumpReader reads what R's dump and dput write. It runs no code.
type dumpReader struct {
	*source
	arrays []*array
	count  int // of all values, since 1:n is short to write
}

// errCode stops the reading of a value that is not plain data. The variable has been marked.
var errCode = errors.New("not data")

func readDump(s *source) ([]*array, error) {
	if err := s.checkCount(); err != nil {
		return nil, err
	}
	s.text = table.UnixLines(s.text)
	d := &dumpReader{source: s}
	for d.skip(); d.at < len(d.text); d.skip() {
		if d.take(";") {
			continue
		}
		start := d.at
		name, err := d.label()
		if err != nil {
			return nil, err
		}
		if d.skip(); d.peek() == '(' && (name == "list" || name == "structure") { // dput gives no name
			name, d.at = "", start
		} else if name == "" || !d.take("<-") && !d.take("=") {
			d.at = start
			return nil, d.expected("an assignment such as y <- c(0, 1)")
		}
		if err := d.variable(&array{source: s, name: name, start: start}, 0); err != nil {
			return nil, err
		}
	}
	return d.arrays, nil
}

// skip passes over space and comments.
func (d *dumpReader) skip() {
	for d.skipSpace(); d.peek() == '#'; d.skipSpace() {
		d.skipLine()
	}
}

func (d *dumpReader) skipLine() {
	line, _, _ := strings.Cut(d.text[d.at:], "\n")
	d.at += len(line)
}

func (d *dumpReader) skipBlanks() {
	for d.peek() == ' ' || d.peek() == '\t' {
		d.at++
	}
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

func (d *dumpReader) label() (string, error) {
	if isQuote(d.peek()) {
		return d.quoted()
	}
	return d.word(), nil
}

// variable reads the value of an assignment, or of a list's member.
func (d *dumpReader) variable(a *array, depth int) error {
	if d.arrays = append(d.arrays, a); len(d.arrays) > maxVariables {
		return d.tooManyVariables()
	}
	d.skip()
	start, known := d.at, len(d.arrays)
	err := d.value(a, depth)
	if err == nil && !d.atEnd(depth) {
		err = d.code(a, d.at)
	}
	if errors.Is(err, errCode) {
		d.at, d.arrays = start, d.arrays[:known]
		return d.skipCode(depth)
	}
	if err == nil {
		a.finish()
	}
	return err
}

// atEnd reports whether a statement ends here or, within brackets, an argument.
func (d *dumpReader) atEnd(depth int) bool {
	if depth > 0 {
		d.skip()
		return d.peek() == ',' || d.peek() == ')'
	}
	d.skipBlanks()
	return strings.IndexByte("\x00\n;#", d.peek()) >= 0
}

func (d *dumpReader) code(a *array, at int) error {
	found, _, _ := strings.Cut(d.text[at:min(at+80, len(d.text))], "\n")
	a.flaw = ""
	a.spoil(at, "%s holds %.20q, which is not plain data; R code is not run, so write the file with dump()", a.name, found)
	return errCode
}

// skipCode passes over an expression, so that an unused function or formula does no harm.
func (d *dumpReader) skipCode(depth int) error {
	start, open := d.at, 0
	unfinished := true // so that a line break does not end it
	header := strings.HasPrefix(d.text[d.at:], "function")
	for open > 0 || unfinished && depth == 0 || !d.atEnd(depth) {
		d.skip()
		c := d.peek()
		unfinished = strings.IndexByte("+-*/^~|&<>=%,", c) >= 0
		switch {
		case c == 0:
			return d.errorf(start, "this value never ends; the file may be cut short")
		case isQuote(c):
			if _, err := d.quoted(); err != nil {
				return err
			}
			continue
		case c == '(' || c == '[' || c == '{':
			open++
			if err := d.checkDepth(depth + open); err != nil {
				return err
			}
		case c == ')' || c == ']' || c == '}':
			if open--; open < 0 {
				return d.errorf(d.at, "this %c closes nothing", c)
			} else if open == 0 {
				unfinished, header = header, false
			}
		}
		d.at++
	}
	return nil
}

// arguments reads from after an opening parenthesis to the closing one. Each argument may have a name.
func (d *dumpReader) arguments(a *array, argument func(name string, at int) error) error {
	if d.skip(); d.take(")") {
		return nil
	}
	for {
		d.skip()
		at, name := d.at, ""
		if c := d.peek(); c > '9' || c == '.' || isQuote(c) {
			var err error
			if name, err = d.label(); err != nil {
				return err
			}
			if d.skip(); !d.take("=") {
				name, d.at = "", at
			}
		}
		if err := argument(name, at); err != nil {
			return err
		}
		if d.skip(); d.take(")") {
			return nil
		} else if !d.take(",") {
			return d.code(a, d.at)
		}
	}
}
