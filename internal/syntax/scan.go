package syntax

import (
	"fmt"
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
	stringToken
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

// symbols lists each before any that it starts with.
var symbols = strings.Fields(`( ) [ ] { } , ; .*= ./= .* ./ .^ %/% <= >= == != && || += -= *= /= + - * / ^ : ? < > ! ' | = ~ % \`)

// spellings are the marks that other languages and typeset text use for Stan's.
var spellings = [][2]string{
	{"**", "^"}, {"−", "-"}, {"–", "-"}, {"×", "*"}, {"·", "*"}, {"÷", "/"}, {"²", "^2"}, {"³", "^3"},
	{"π", "pi"}, {"≤", "<="}, {"≥", ">="}, {"%*%", "*"}, {"’", "'"},
}

// A scanner splits a text into tokens.
type scanner struct {
	tokens []token
	// include scans the named file into tokens. A formula has none, and no # comments.
	include func(name string, offset int)
}

// scan appends the tokens of text, whose first byte is at base.
func (s *scanner) scan(text string, base int) {
	for rest := text; ; {
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
		offset := base + len(text) - len(rest)
		switch {
		case rest == "":
			return
		case s.include != nil && strings.HasPrefix(rest, "#include"):
			var line string
			line, rest, _ = strings.Cut(rest[len("#include"):], "\n")
			s.include(includedName(line), offset)
		case strings.HasPrefix(rest, "//"), s.include != nil && rest[0] == '#':
			rest = strings.TrimLeftFunc(rest, func(r rune) bool { return r != '\n' && r != '\r' })
		case strings.HasPrefix(rest, "/*"):
			var closed bool
			if _, rest, closed = strings.Cut(rest[2:], "*/"); !closed {
				Fail(offset, "this comment lacks its */")
			}
		default:
			t := scanToken(rest, offset)
			s.tokens, rest = append(s.tokens, t), rest[len(t.text):]
		}
	}
}

// includedName reads name, "name" or <name>, before any comment.
func includedName(line string) string {
	line = strings.TrimSpace(line)
	for _, quotes := range []string{`""`, "<>", "''"} {
		if rest, quoted := strings.CutPrefix(line, quotes[:1]); quoted {
			name, _, _ := strings.Cut(rest, quotes[1:])
			return name
		}
	}
	if end := strings.IndexFunc(line, unicode.IsSpace); end >= 0 {
		return line[:end]
	}
	return line
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// skip returns the first place from i on whose byte is neither accepted nor an underscore.
func skip(text string, i int, accept func(byte) bool) int {
	for i < len(text) && (accept(text[i]) || text[i] == '_') {
		i++
	}
	return i
}

func scanToken(rest string, offset int) token {
	switch {
	case isLetter(rest[0]):
		return token{nameToken, rest[:skip(rest, 1, func(c byte) bool { return isLetter(c) || isDigit(c) })], offset}
	case isDigit(rest[0]), rest[0] == '.' && len(rest) > 1 && isDigit(rest[1]):
		return token{numberToken, rest[:numberLength(rest)], offset}
	case rest[0] == '"':
		if end := 1 + strings.IndexAny(rest[1:], "\"\n"); end > 0 && rest[end] == '"' {
			return token{stringToken, rest[:end+1], offset}
		}
		Fail(offset, "this string lacks its closing quote")
	}
	for _, s := range spellings {
		if strings.HasPrefix(rest, s[0]) {
			Fail(offset, "write %q in place of %q", s[1], s[0])
		}
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol) {
			return token{symbolToken, symbol, offset}
		}
	}
	r, _ := utf8.DecodeRuneInString(rest)
	Fail(offset, "unexpected character %q", r)
	panic("unreachable")
}

func numberLength(text string) int {
	end := skip(text, 0, isDigit)
	if end < len(text) && text[end] == '.' {
		end = skip(text, end+1, isDigit)
	}
	if end+1 < len(text) && text[end]|0x20 == 'e' {
		digits := end + 1
		if text[digits] == '+' || text[digits] == '-' {
			digits++
		}
		if digits < len(text) && isDigit(text[digits]) {
			end = skip(text, digits, isDigit)
		}
	}
	return end
}
