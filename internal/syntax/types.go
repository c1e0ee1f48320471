package syntax

import (
	"maps"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// A Type is that of a declaration. In a function's signature every size is nil.
type Type struct {
	Name       string // such as int, matrix, simplex or tuple
	Offset     int
	ArraySizes []*Expr
	Sizes      []*Expr // of the vector or matrix, as written
	Members    []*Type // of a tuple

	Lower, Upper, Shift, Multiplier *Expr // Shift is Stan's offset
}

// sizeCounts gives the least and the most sizes that each type takes.
var sizeCounts = map[string][2]int{
	"int": {0, 0}, "real": {0, 0}, "vector": {1, 1}, "row_vector": {1, 1}, "matrix": {2, 2},
	"ordered": {1, 1}, "positive_ordered": {1, 1}, "simplex": {1, 1}, "unit_vector": {1, 1},
	"sum_to_zero_vector": {1, 1}, "sum_to_zero_matrix": {2, 2},
	"row_stochastic_matrix": {2, 2}, "column_stochastic_matrix": {2, 2},
	"corr_matrix": {1, 1}, "cov_matrix": {1, 1}, "cholesky_factor_corr": {1, 1}, "cholesky_factor_cov": {1, 2},
}

// TypeNames lists the types, apart from arrays and tuples.
func TypeNames() []string { return slices.Sorted(maps.Keys(sizeCounts)) }

var complexTypes = []string{"complex", "complex_vector", "complex_row_vector", "complex_matrix"}

// atType reports whether a declaration starts here. Older programs may use array and tuple as names.
func (p *parser) atType() bool {
	t := p.peek()
	if t.kind != nameToken {
		return false
	}
	_, known := sizeCounts[t.text]
	following := p.tokens[p.next+1].text
	return known || t.text == "array" && following == "[" || t.text == "tuple" && following == "(" || slices.Contains(complexTypes, t.text)
}

// typeName reads the name of a type, and the members of a tuple.
func (p *parser) typeName(t *Type, member func() *Type) {
	name := p.peek()
	switch {
	case slices.Contains(complexTypes, name.text):
		Fail(name.offset, "the type %s is not supported", name.text)
	case !p.atType() || name.text == "array":
		Fail(name.offset, "expected a type, found %v%s", name, fault.Suggest(name.text, TypeNames()))
	}
	t.Name, t.Offset = name.text, name.offset
	if p.next++; t.Name == "tuple" {
		p.expect("(")
		for more := true; more; _, more = p.accept(",") {
			t.Members = append(t.Members, nested(p, member))
		}
		p.expect(")")
	}
}

func (p *parser) sizedType() *Type {
	t := &Type{}
	if _, ok := p.accept("array"); ok {
		t.ArraySizes = p.sizes()
	}
	p.typeName(t, p.sizedType)
	if _, ok := p.accept("<"); ok {
		p.constraints(t)
	}
	counts := sizeCounts[t.Name]
	if counts[0] > 0 {
		if t.Sizes = p.sizes(); len(t.Sizes) < counts[0] || len(t.Sizes) > counts[1] {
			Fail(t.Offset, "a %s takes %s", t.Name, fault.Count(counts[1], "size"))
		}
	}
	return t
}

func (p *parser) sizes() []*Expr {
	if p.expect("["); p.at("]") {
		Fail(p.peek().offset, "expected a size")
	}
	return p.list(p.expression, "]", ",")
}

func (p *parser) constraints(t *Type) {
	fields := map[string]**Expr{"lower": &t.Lower, "upper": &t.Upper, "offset": &t.Shift, "multiplier": &t.Multiplier}
	for more := true; more; _, more = p.accept(",") {
		word := p.identifier()
		field, ok := fields[word.text]
		if !ok || *field != nil {
			Fail(word.offset, "expected lower, upper, offset or multiplier, once each, found %v", word)
		}
		p.expect("=")
		*field = nested(p, func() *Expr { return p.binary(sumLevel) })
	}
	p.expect(">")
	switch affine := t.Shift != nil || t.Multiplier != nil; {
	case !slices.Contains([]string{"int", "real", "vector", "row_vector", "matrix"}, t.Name):
		Fail(t.Offset, "a %s takes no bounds", t.Name)
	case affine && (t.Lower != nil || t.Upper != nil):
		Fail(t.Offset, "a type has bounds, or an offset and a multiplier, but not both")
	}
}

// unsizedType reads array[,] real, or the older real[,].
func (p *parser) unsizedType() *Type {
	t := &Type{}
	rank := func() {
		p.expect("[")
		for more := true; more; _, more = p.accept(",") {
			t.ArraySizes = append(t.ArraySizes, nil)
		}
		p.expect("]")
	}
	if _, ok := p.accept("array"); ok {
		rank()
	}
	if p.typeName(t, p.unsizedType); p.at("[") {
		rank()
	}
	if plain := "int real vector row_vector matrix tuple"; !slices.Contains(strings.Fields(plain), t.Name) {
		Fail(t.Offset, "a function takes and returns plain types (%s), not a %s", plain, t.Name)
	}
	return t
}
