package data

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// A source is the text of a JSON file or a dump, and the offset reached in it.
type source struct {
	name, text string
	at         int
}

// peek returns the next byte, or 0 at the end.
func (s *source) peek() byte {
	if s.at < len(s.text) {
		return s.text[s.at]
	}
	return 0
}

func (s *source) skipSpace() {
	for s.at < len(s.text) && s.text[s.at] <= ' ' {
		s.at++
	}
}

// take passes over the token if it comes next.
func (s *source) take(token string) bool {
	ok := strings.HasPrefix(s.text[s.at:], token)
	if ok {
		s.at += len(token)
	}
	return ok
}

// word takes a name or a number, with the sign of its exponent.
func (s *source) word() string {
	start, i := s.at, s.at
	for ; i < len(s.text); i++ {
		c := s.text[i]
		if c-'0' <= 9 || c == '.' || (c|0x20)-'a' < 26 || c == '_' || c >= utf8.RuneSelf {
			continue
		}
		if c != '-' && c != '+' || i == start || s.text[start] > '9' || s.text[i-1]|0x20 != 'e' && s.text[i-1]|0x20 != 'p' {
			break
		}
	}
	s.at = i
	return s.text[start:i]
}

// quoted takes a string, and returns what is between its quotes.
func (s *source) quoted() (string, error) {
	start := s.at
	for s.at++; s.at < len(s.text); s.at++ {
		switch s.text[s.at] {
		case '\\':
			s.at++
		case s.text[start]:
			s.at++
			return s.text[start+1 : s.at-1], nil
		}
	}
	return "", s.errorf(start, "this quote is never closed")
}

func (s *source) place(at int) string {
	before := s.text[:at]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	return fmt.Sprintf("%s, line %d, column %d", s.name, 1+strings.Count(before, "\n"), 1+column)
}

func (s *source) errorf(at int, format string, args ...any) error {
	return fault.Inputf("%s: %s", s.place(at), fmt.Sprintf(format, args...))
}

func (s *source) expected(what string) error {
	if s.at >= len(s.text) {
		return s.errorf(len(s.text), "the file ends where %s should follow; it may be cut short", what)
	}
	found, _, _ := strings.Cut(s.text[s.at:], "\n")
	return s.errorf(s.at, "expected %s, but found %.20q", what, found)
}

func (s *source) checkDepth(depth int) error {
	if depth > MaxDepth {
		return s.errorf(s.at, "values are nested deeper than the limit of %d", MaxDepth)
	}
	return nil
}

// checkCount refuses a file whose commas alone show it to be past the limit.
func (s *source) checkCount() error {
	if strings.Count(s.text, ",") > MaxValues {
		return s.tooMany()
	}
	return nil
}

func (s *source) tooMany() error {
	return fault.Inputf("%s: the file holds more than the limit of %d values", s.name, MaxValues)
}

// An array is a variable as its file gives it.
type array struct {
	*source
	name    string
	list    string // the R list of which it is a member
	start   int
	dims    []int
	values  []float64
	offsets []int32 // of the values in the text
	note    string
	// The first reason why it cannot be used, and where.
	flaw   string
	flawAt int
}

func (a *array) add(x float64, at int) {
	a.values, a.offsets = append(a.values, x), append(a.offsets, int32(at))
}

func (a *array) spoil(at int, format string, args ...any) {
	if a.flaw == "" {
		a.flaw, a.flawAt = fmt.Sprintf(format, args...), at
	}
}

// parseNumber also reports whether the number is too large for a float64.
func parseNumber(word string) (x float64, ok, overflow bool) {
	x, err := strconv.ParseFloat(word, 64)
	overflow = err != nil && errors.Is(err, strconv.ErrRange)
	return x, (err == nil || overflow) && !strings.Contains(word, "_"), overflow
}

// subscript writes y[2,3] for indices that count from 0.
func subscript(name string, indices []int) string {
	if len(indices) == 0 {
		return name
	}
	words := make([]string, len(indices))
	for k, index := range indices {
		words[k] = strconv.Itoa(index + 1)
	}
	return name + "[" + strings.Join(words, ",") + "]"
}

// element names the value at position i, where the last index runs fastest.
func element(name string, dims []int, i int) string {
	indices := make([]int, len(dims))
	for k := len(dims) - 1; k >= 0; k-- {
		indices[k], i = i%dims[k], i/dims[k]
	}
	return subscript(name, indices)
}

const maxVariables = 100_000

func (s *source) tooManyVariables() error {
	return fault.Inputf("%s: the file holds more than the limit of %d variables", s.name, maxVariables)
}
