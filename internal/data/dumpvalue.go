package data

import (
	"math"
	"slices"
	"strings"
)

// value appends the elements of an expression to a, in R's order.
func (d *dumpReader) value(a *array, depth int) error {
	if err := d.checkDepth(depth); err != nil {
		return err
	}
	d.skip()
	at := d.at
	if isQuote(d.peek()) {
		text, err := d.quoted()
		if a.flaw == "" {
			a.spoil(at, "%s holds the text %.40q, not a number", a.name, text)
		}
		return err
	}
	if d.peek() > '9' {
		word := d.word()
		if d.skipBlanks(); d.take("(") {
			return d.call(a, word, at, depth+1)
		}
		switch word {
		case "NULL":
			return nil
		case "NA", "NA_integer_", "NA_real_", "NA_character_":
			if a.flaw == "" {
				a.spoil(at, "value %d of %s is missing (NA)", len(a.values)+1, a.name)
			}
			return d.fill(a, at, math.NaN(), 0, 1)
		}
		d.at = at
	}
	first, err := d.number(a)
	if err != nil {
		return err
	}
	last := first
	if d.skipBlanks(); d.take(":") {
		if last, err = d.number(a); err != nil {
			return err
		}
		return d.fill(a, at, first, math.Copysign(1, last-first), math.Floor(math.Abs(last-first)+1e-10)+1)
	}
	return d.fill(a, at, first, 0, 1)
}

// fill appends n values in equal steps.
func (d *dumpReader) fill(a *array, at int, first, step, n float64) error {
	if !(n <= float64(MaxValues-d.count)) {
		return d.tooMany()
	}
	d.count += int(n)
	a.values, a.offsets = slices.Grow(a.values, int(n)), slices.Grow(a.offsets, int(n))
	for i := range int(n) {
		a.add(first+step*float64(i), at)
	}
	return nil
}

func (d *dumpReader) number(a *array) (float64, error) {
	d.skip()
	at, sign := d.at, 1.0
	if d.take("-") {
		sign = -1
	} else {
		d.take("+")
	}
	d.skipBlanks()
	switch word := d.word(); word {
	case "TRUE", "T":
		return sign, nil
	case "FALSE", "F":
		return 0, nil
	default:
		x, ok, overflow := parseNumber(strings.TrimSuffix(word, "L"))
		if !ok {
			return 0, d.code(a, at)
		} else if overflow {
			a.spoil(at, "%s holds %.40s, which is too large", a.name, word)
		}
		return sign * x, nil
	}
}

func (d *dumpReader) call(a *array, function string, at, depth int) error {
	switch function {
	case "c":
		err := d.arguments(a, func(string, int) error { return d.value(a, depth) })
		a.dims = nil
		return err
	case "integer", "double", "numeric", "logical":
		length := &array{source: d.source}
		if err := d.arguments(a, func(string, int) error { return d.value(length, depth) }); err != nil {
			return d.blame(a, at, err)
		}
		sizes, ok := length.sizes()
		if !ok || len(sizes) > 1 {
			return d.code(a, at)
		}
		return d.fill(a, at, 0, 0, float64(append(sizes, 0)[0]))
	case "list":
		if a.list != "" {
			return d.code(a, at)
		}
		a.spoil(at, "%s is a list, where a number, a vector or an array is needed", a.name)
		return d.arguments(a, func(name string, at int) error {
			return d.variable(&array{source: d.source, name: name, list: a.name + "$", start: at}, depth)
		})
	case "structure":
		return d.structure(a, depth)
	}
	return d.code(a, at)
}

// blame passes on to a the failure to read one of its arguments.
func (d *dumpReader) blame(a *array, at int, err error) error {
	if err == errCode {
		return d.code(a, at)
	}
	return err
}

// structure reads a value and its attributes, of which only the dimensions bear on the numbers.
func (d *dumpReader) structure(a *array, depth int) error {
	return d.arguments(a, func(name string, at int) error {
		switch name {
		case "", ".Data":
			if len(a.values) > 0 {
				return d.code(a, at)
			}
			return d.value(a, depth)
		case "dim", ".Dim":
			dims := &array{source: d.source}
			if err := d.value(dims, depth); err != nil {
				return d.blame(a, at, err)
			}
			var ok bool
			if a.dims, ok = dims.sizes(); !ok || len(a.dims) > MaxDepth {
				a.spoil(at, "the dimensions of %s are not a short list of whole numbers", a.name)
			}
			return nil
		case "levels", ".Label":
			a.note = a.name + " is a factor, and is read as the numbers of its levels"
		}
		start := d.at
		err := d.skipCode(depth)
		if name == "class" && strings.Contains(d.text[start:min(d.at, len(d.text))], "integer64") {
			a.spoil(at, "%s is an integer64, which R writes as other numbers; convert it with as.numeric()", a.name)
		}
		return err
	})
}

// sizes returns the values, if they can be lengths.
func (a *array) sizes() (sizes []int, ok bool) {
	for _, x := range a.values {
		if x < 0 || x != math.Trunc(x) || x > math.MaxInt32 {
			return nil, false
		}
		sizes = append(sizes, int(x))
	}
	return sizes, a.flaw == ""
}

// finish puts the values, whose first index runs fastest in R, in the order of rows.
func (a *array) finish() {
	if a.dims == nil {
		a.dims = []int{len(a.values)}
	}
	size := 1.0
	for _, n := range a.dims {
		size = min(size*float64(n), 1<<53)
	}
	if size != float64(len(a.values)) {
		a.spoil(a.start, "%s has %d values, but its dimensions are %s", a.name, len(a.values), shape(a.dims))
	}
	if a.flaw != "" || len(a.dims) < 2 {
		return
	}
	values, offsets := make([]float64, len(a.values)), make([]int32, len(a.values))
	for i, x := range a.values {
		position, rest := 0, i
		for _, n := range a.dims {
			position, rest = position*n+rest%n, rest/n
		}
		values[position], offsets[position] = x, a.offsets[i]
	}
	a.values, a.offsets = values, offsets
}
