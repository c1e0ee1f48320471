package cli

import (
	"errors"
	"math"
	"strconv"
)

// A count is a flag for a positive whole number, which may be written as 1e6.
type count[T int | int64] struct{ value *T }

func (c *count[T]) Type() string   { return "count" }
func (c *count[T]) String() string { return strconv.FormatInt(int64(*c.value), 10) }

func (c *count[T]) Set(text string) error {
	x, err := strconv.ParseFloat(text, 64)
	switch {
	case x > 0x1p53:
		return errors.New("that is past every limit")
	case err != nil || x < 1 || x != math.Trunc(x):
		return errors.New("it must be a positive whole number")
	}
	*c.value = T(x)
	return nil
}

// A positive is a flag for a number above 0. The library would read 0 as "use the default".
type positive struct{ value *float64 }

func (p *positive) Type() string   { return "number" }
func (p *positive) String() string { return strconv.FormatFloat(*p.value, 'g', -1, 64) }

func (p *positive) Set(text string) error {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || !(x > 0) || math.IsInf(x, 1) {
		return errors.New("it must be a positive number")
	}
	*p.value = x
	return nil
}
