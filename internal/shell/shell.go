// Package shell writes commands for people to paste.
package shell

import (
	"regexp"
	"strings"
)

var bare = regexp.MustCompile(`^[\w./,:+-][\w./,:+=-]*$`)

// Join returns a line that a POSIX shell reads as exactly these words.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !bare.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
