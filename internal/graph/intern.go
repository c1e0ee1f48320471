package graph

import (
	"math"
	"math/big"
	"slices"
)

func mix(hash, word uint64) uint64 {
	hash = (hash ^ word) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29
}

// hasPlainIndex reports whether n's index can only be zeros: it repeats a scalar, or sums to one.
func (n *Node) hasPlainIndex() bool {
	return n.Op == Gather && n.Args[0].Len == 1 || n.Op != Gather && n.Len == 1
}

func (n *Node) digest() uint64 {
	hash := mix(mix(1, uint64(n.Op)), uint64(n.Len))
	for _, c := range []byte(n.Name) {
		hash = mix(hash, uint64(c))
	}
	if n.Op == Pow {
		exponent, _ := n.Rat.Float64()
		hash = mix(hash, math.Float64bits(exponent))
	}
	for _, x := range n.Values {
		hash = mix(hash, math.Float64bits(x))
	}
	for i := 0; i < len(n.Index) && !n.hasPlainIndex(); i++ {
		hash = mix(hash, uint64(n.Index[i]))
	}
	for _, arg := range n.Args {
		hash = mix(hash, arg.hash)
	}
	if n.Rat != nil && !n.Rat.IsInt() || n.Op == Const && math.Abs(n.Values[0]) >= 0x1p53 && n.Rat != nil { // rationals that round alike
		for _, word := range n.Rat.Num().Bytes() {
			hash = mix(hash, uint64(word))
		}
	}
	return mix(hash, hash>>32)
}

func (n *Node) equals(m *Node) bool {
	return n.Op == m.Op && n.Len == m.Len && n.Name == m.Name && slices.Equal(n.Args, m.Args) &&
		(n.Rat == nil) == (m.Rat == nil) && (n.Rat == nil || n.Rat.Cmp(m.Rat) == 0) &&
		slices.EqualFunc(n.Values, m.Values, func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) }) &&
		(n.hasPlainIndex() || slices.Equal(n.Index, m.Index))
}

// intern returns the one node that equals n.
func (g *Graph) intern(n Node) *Node {
	hash := n.digest()
	g.mutex.Lock()
	defer g.mutex.Unlock()
	slot := hash
	for ; g.nodes[slot] != nil; slot++ {
		if known := g.nodes[slot]; known.equals(&n) {
			return known
		}
	}
	made := new(n)
	made.graph, made.hash = g, hash
	made.traits = traitsOf(made)
	g.nodes[slot] = made
	g.elements += n.Len
	return made
}

// Exact returns the constant x.
func (g *Graph) Exact(x *big.Rat) *Node {
	rounded, _ := x.Float64()
	return g.intern(Node{Op: Const, Len: 1, Rat: x, Values: []float64{rounded}})
}

// A literal is a float64, read in binary or as its shortest decimal.
type literal struct {
	bits    uint64
	decimal bool
}

func (g *Graph) literal(x float64, decimal bool) *Node {
	key := literal{math.Float64bits(x), decimal}
	g.mutex.Lock()
	n := g.literals[key]
	g.mutex.Unlock()
	switch {
	case n != nil:
		return n
	case x-x != 0:
		n = g.intern(Node{Op: Const, Len: 1, Values: []float64{x}})
	case decimal && x != 0:
		n = g.intern(Node{Op: Const, Len: 1, Rat: Decimal(x), Values: []float64{x}})
	default:
		n = g.Exact(new(big.Rat).SetFloat64(x))
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.literals[key] = n
	return n
}

// Number returns the constant x, which may be infinite or NaN.
func (g *Graph) Number(x float64) *Node { return g.literal(x, false) }

// Pi returns the constant π.
func (g *Graph) Pi() *Node { return g.intern(Node{Op: Pi, Len: 1, Values: []float64{math.Pi}}) }

// Data returns an array of finite constants. Each stands for the shortest
// decimal that rounds to it, so 0.1 is one tenth.
func (g *Graph) Data(values []float64) *Node {
	for _, x := range values {
		if x != values[0] {
			return g.intern(Node{Op: Data, Len: len(values), Values: values})
		}
	}
	return g.literal(values[0], true).Repeat(len(values))
}

// Input returns an array that is supplied when the graph runs.
func (g *Graph) Input(name string, length int) *Node {
	return g.intern(Node{Op: Input, Len: length, Name: name})
}
