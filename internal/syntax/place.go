package syntax

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Place is a position in a program's file, or in a formula, which has no File.
type Place struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	// Token is the name or the operator that stands there.
	Token string `json:"token"`
}

// The token of an assignment such as p[i] *= x is its operator.
var leadingToken = regexp.MustCompile(`^(?:\w+(?:\[[^=;]*\])?\s*(\.?[-+*/])=|(\w+|\.?[^\w\s]|))`)

// PlaceIn returns the place of a byte in a text.
func PlaceIn(text string, offset int) Place {
	before := text[:offset]
	return Place{
		Line: 1 + strings.Count(before, "\n"), Column: 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
		Token: strings.Join(leadingToken.FindStringSubmatch(text[offset:])[1:], ""),
	}
}

// Place returns the place of an offset in the program.
func (p *Program) Place(offset int) Place {
	f := p.files.holding(offset)
	place := PlaceIn(f.text, offset-f.base)
	place.File = f.name
	return place
}

// String gives the line of a program, or the column of a formula.
func (p Place) String() string {
	switch {
	case p.File != "":
		return fmt.Sprintf("line %d", p.Line)
	case p.Line > 1:
		return fmt.Sprintf("line %d, column %d", p.Line, p.Column)
	}
	return fmt.Sprintf("column %d", p.Column)
}

func (f files) holding(offset int) file {
	for _, candidate := range slices.Backward(f) {
		if candidate.base <= offset {
			return candidate
		}
	}
	return f[0]
}
