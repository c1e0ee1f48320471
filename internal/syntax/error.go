package syntax

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// An Error is a fault at one place in a source text.
type Error struct {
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
	if strings.Contains(e.Source, "\n") {
		position = fmt.Sprintf("line %d, %s", 1+strings.Count(e.Source[:start], "\n"), position)
	}
	const context = 50
	if len(before) > context {
		before = append([]rune("…"), before[len(before)-context:]...)
	}
	if len(after) > context {
		after = append(after[:context], '…')
	}
	return fmt.Sprintf("%s: %s\n    %s%s\n    %s^", position, e.Message, string(before), string(after), strings.Repeat(" ", len(before)))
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
func Catch(source string, err *error) {
	switch failure := recover().(type) {
	case nil:
	case *Error:
		failure.Source = source
		*err = failure
	default:
		panic(failure)
	}
}
