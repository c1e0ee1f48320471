package syntax

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// An Error is a fault at one place in a source text.
type Error struct {
	File    string // the name of a program's file
	Source  string
	Offset  int // in bytes
	Message string
}

// Unwrap marks the error as bad input.
func (e *Error) Unwrap() error { return fault.ErrInput }

// Error gives the position and the message, then the line with a caret under the place.
func (e *Error) Error() string {
	start := strings.LastIndexByte(e.Source[:e.Offset], '\n') + 1
	rest, _, _ := strings.Cut(e.Source[e.Offset:], "\n")
	before, after := printable(e.Source[start:e.Offset]), printable(rest)
	position := fmt.Sprintf("column %d", len(before)+1)
	if strings.Contains(e.Source, "\n") || e.File != "" {
		position = fmt.Sprintf("line %d, %s", 1+strings.Count(e.Source[:start], "\n"), position)
	}
	if e.File != "" {
		position = string(printable(e.File)) + ", " + position
	}
	const context = 50
	if len(before) > context {
		before = append([]rune("…"), before[len(before)-context:]...)
	}
	if len(after) > context {
		after = append(after[:context], '…')
	}
	return fmt.Sprintf("%s: %s\n    %s%s\n    %s^", position, string(printable(e.Message)), string(before), string(after), strings.Repeat(" ", len(before)))
}

// printable keeps control characters away from the terminal.
func printable(text string) []rune {
	runes := []rune(text)
	for i, r := range runes {
		if !unicode.IsPrint(r) {
			runes[i] = ' '
		}
	}
	return runes
}

// Fail abandons the work on a source text. [Catch] turns that into an error.
func Fail(offset int, format string, args ...any) {
	panic(&Error{Offset: offset, Message: fmt.Sprintf(format, args...)})
}

// Catch, when deferred, stores in err the failure of the work on source.
func Catch(source string, err *error) { files{{text: source}}.store(recover(), err) }

// A file is one source text. Offsets run on from file to file.
type file struct {
	name, text string
	base       int
}

type files []file

func (f files) store(recovered any, err *error) {
	switch failure := recovered.(type) {
	case nil:
	case *Error:
		source := f.holding(failure.Offset)
		*err = &Error{source.name, source.text, failure.Offset - source.base, failure.Message}
	default:
		panic(failure)
	}
}
