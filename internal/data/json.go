package data

import (
	"encoding/json"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// A jsonReader reads one variable. encoding/json would refuse the bare NaN and Infinity that Stan allows.
type jsonReader struct {
	*array
	path []int // the indices of the value being read
	rank int   // -1 until a number has been seen
}

func readJSON(s *source) (arrays []*array, err error) {
	if err := s.checkCount(); err != nil {
		return nil, err
	}
	if s.skipSpace(); s.peek() != '{' {
		return nil, s.expected(`an object with a key for each variable, such as {"N": 2, "y": [0, 1]}`)
	}
	err = s.members(func(name string, at int) error {
		j := jsonReader{array: &array{source: s, name: name, start: at}, rank: -1}
		if arrays = append(arrays, j.array); len(arrays) > maxVariables {
			return s.tooManyVariables()
		}
		return j.value(0)
	})
	if s.skipSpace(); err == nil && s.at < len(s.text) {
		err = s.expected("nothing after the closing }")
	}
	return arrays, err
}

// sequence reads from an opening bracket to the closing one.
func (s *source) sequence(closing string, item func() error) error {
	s.at++
	if s.skipSpace(); s.take(closing) {
		return nil
	}
	for {
		if err := item(); err != nil {
			return err
		}
		if s.skipSpace(); s.peek() != ',' {
			if s.take(closing) {
				return nil
			}
			return s.expected("a comma or " + closing)
		}
		comma := s.at
		s.at++
		if s.skipSpace(); s.peek() == closing[0] {
			return s.errorf(comma, "JSON allows no comma before %s", closing)
		}
	}
}

func (s *source) members(value func(name string, at int) error) error {
	return s.sequence("}", func() error {
		at := s.at
		if s.peek() != '"' {
			return s.expected("a name in double quotes")
		}
		name, err := s.quoted()
		if err != nil {
			return err
		}
		if strings.Contains(name, `\`) && json.Unmarshal([]byte(s.text[at:s.at]), &name) != nil {
			return s.errorf(at, "this name has a backslash that is not a JSON escape")
		}
		if s.skipSpace(); !s.take(":") {
			return s.expected("a colon")
		}
		s.skipSpace()
		return value(name, at)
	})
}

func (j *jsonReader) here() string { return subscript(j.name, j.path) }

// reject marks the variable as unusable because of the value being read.
func (j *jsonReader) reject(at int, format string, args ...any) {
	if j.flaw == "" {
		j.spoil(at, "%s "+format, append([]any{j.here()}, args...)...)
	}
}

func (j *jsonReader) value(depth int) error {
	at := j.at
	switch j.peek() {
	case '[':
		return j.list(depth + 1)
	case '{':
		if err := j.checkDepth(depth + 1); err != nil {
			return err
		}
		j.reject(at, "is an object, where a number or a list in [ ] is needed")
		return j.members(func(string, int) error { return j.value(depth + 1) })
	case '"':
		text, err := j.quoted()
		if x, ok, overflow := parseNumber(text); ok && !overflow && x-x != 0 {
			j.number(x, at)
		} else if text == "NA" {
			j.reject(at, `is missing ("NA")`)
		} else {
			j.reject(at, "is the text %.40q, not a number", text)
		}
		return err
	case '-', '+':
		j.at++
	}
	j.word()
	switch word := j.text[at:j.at]; word {
	case "null":
		j.reject(at, "is missing (null)")
	case "true":
		j.number(1, at)
	case "false":
		j.number(0, at)
	default:
		x, ok, overflow := parseNumber(word)
		if digits := strings.TrimPrefix(word, "-"); !ok {
			j.at = at
			return j.expected("a value")
		} else if len(digits) > 1 && digits[0] == '0' && digits[1]-'0' <= 9 { // 1,050 would pass for two numbers
			return j.errorf(at, "JSON allows no leading zero, as in %.40s", word)
		} else if overflow {
			j.reject(at, "is %.40s, which is too large", word)
		}
		j.number(x, at)
	}
	return nil
}

func (j *jsonReader) number(x float64, at int) {
	if len(j.path) != len(j.dims) {
		j.reject(at, "is a number, but its neighbours are lists")
	}
	j.rank = len(j.path)
	j.add(x, at)
}

func (j *jsonReader) list(depth int) error {
	if err := j.checkDepth(depth); err != nil {
		return err
	}
	at, level := j.at, len(j.path)
	if level == j.rank {
		j.reject(at, "is a list, but its neighbours are numbers")
	}
	if level == len(j.dims) {
		j.dims = append(j.dims, -1)
	}
	j.path = append(j.path, 0)
	err := j.sequence("]", func() error {
		err := j.value(depth)
		j.path[level]++
		return err
	})
	length := j.path[level]
	if j.path = j.path[:level]; j.dims[level] < 0 {
		j.dims[level] = length
	} else if j.dims[level] != length && j.flaw == "" {
		j.reject(at, "has %s, but %s has %d", fault.Count(length, "element"), subscript(j.name, make([]int, level)), j.dims[level])
	}
	return err
}
