// Package fault marks the errors that a user can mend by changing the input.
package fault

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// ErrInput matches, under [errors.Is], every error that is due to bad input.
var ErrInput = errors.New("bad input")

type inputError struct{ error }

func (e inputError) Unwrap() []error { return []error{e.error, ErrInput} }

// Inputf formats an error that is due to bad input.
func Inputf(format string, args ...any) error { return inputError{fmt.Errorf(format, args...)} }

// Suggest returns `; did you mean "x"?` for the known name nearest to name, or
// nothing if none is near. Among equals it takes one that starts with name, or else the earlier.
func Suggest(name string, known []string) string {
	if len(name) > 64 {
		return ""
	}
	lower := strings.ToLower(name)
	suggested, least := "", 2+len(name)/3
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(lower, strings.ToLower(candidate))
		if len(name) >= 3 && strings.HasPrefix(candidate, lower) {
			distance = min(distance, 1)
		}
		if extends := strings.HasPrefix(candidate, lower) && !strings.HasPrefix(suggested, lower); (distance < least || distance == least && suggested != "" && extends) && distance < max(len(name), len(candidate)) {
			suggested, least = candidate, distance
		}
	}
	if suggested == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", suggested)
}

// Count returns "1 row" or "3 rows".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
