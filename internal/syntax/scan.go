package syntax

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	endToken tokenKind = iota
	numberToken
	nameToken
	symbolToken
)

type token struct {
	kind   tokenKind
	text   string
	offset int
}

func (t token) String() string {
	if t.kind == endToken {
		return "the end"
	}
	return fmt.Sprintf("%.40q", t.text)
}

var patterns = []struct {
	kind    tokenKind
	pattern *regexp.Regexp
}{
	{numberToken, regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)},
	{nameToken, regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*`)},
	{symbolToken, regexp.MustCompile(`^(\.[*/^]|[<>=!]=|&&|\|\||[-+*/^()\[\]{},:?<>!'|])`)},
}

// spellings are the marks that other languages and typeset text use for Stan's.
var spellings = [][2]string{
	{"**", "^"}, {"−", "-"}, {"–", "-"}, {"×", "*"}, {"·", "*"}, {"÷", "/"}, {"²", "^2"}, {"³", "^3"},
	{"π", "pi"}, {"≤", "<="}, {"≥", ">="}, {"%*%", "*"}, {"’", "'"},
}

// scan splits source into tokens, of which the last is the end.
func scan(source string) []token {
	var tokens []token
	for offset := skipBlanks(source, 0); offset < len(source); {
		t := scanToken(source[offset:], offset)
		tokens = append(tokens, t)
		offset = skipBlanks(source, offset+len(t.text))
	}
	return append(tokens, token{endToken, "", len(source)})
}

func scanToken(rest string, offset int) token {
	for _, s := range spellings {
		if strings.HasPrefix(rest, s[0]) {
			Fail(offset, "write %q in place of %q", s[1], s[0])
		}
	}
	for _, p := range patterns {
		if text := p.pattern.FindString(rest); text != "" {
			return token{p.kind, text, offset}
		}
	}
	r, _ := utf8.DecodeRuneInString(rest)
	Fail(offset, "unexpected character %q", r)
	panic("unreachable")
}

// skipBlanks passes white space and comments.
func skipBlanks(source string, offset int) int {
	for {
		rest := strings.TrimLeftFunc(source[offset:], unicode.IsSpace)
		offset = len(source) - len(rest)
		switch {
		case strings.HasPrefix(rest, "//"):
			_, rest, _ = strings.Cut(rest, "\n")
		case strings.HasPrefix(rest, "/*"):
			var closed bool
			if _, rest, closed = strings.Cut(rest[2:], "*/"); !closed {
				Fail(offset, "this comment lacks its */")
			}
		default:
			return offset
		}
		offset = len(source) - len(rest)
	}
}
