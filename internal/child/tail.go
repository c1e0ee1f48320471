package child

import (
	"strings"
	"sync"
	"unicode"
)

const tailBytes, tailLines = 4096, 20

// A tail keeps the end of a child's standard error.
type tail struct {
	mutex sync.Mutex
	text  []byte
}

func (t *tail) Write(text []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.text = append(t.text, text...)
	t.text = t.text[max(0, len(t.text)-tailBytes):]
	return len(text), nil
}

// take returns the last lines under a heading, with nothing that a terminal would obey, and forgets them.
func (t *tail) take() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	text := strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return ' '
		}
		return r
	}, string(t.text)))
	if t.text = nil; text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	return "the command's standard error ended with:\n  " + strings.Join(lines[max(0, len(lines)-tailLines):], "\n  ")
}
