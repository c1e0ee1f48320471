package graph

import (
	"math/big"
	"slices"
	"strconv"
)

// Apply returns op on each element of the arguments, which are scalars or of one length.
func Apply(op Op, args ...*Node) *Node {
	length, cores := 1, Map(args, (*Node).withoutRepeat)
	for _, arg := range args {
		if arg.Len != 1 && length != 1 && arg.Len != length {
			panic("graph: arrays of different lengths")
		}
		length = max(length, arg.Len)
	}
	if (op == Add || op == Mul) && precedes(cores[1], cores[0]) {
		cores[0], cores[1] = cores[1], cores[0]
	}
	result := simplify(op, cores)
	if result == nil {
		node := Node{Op: op, Args: cores}
		for _, arg := range cores {
			node.Len = max(node.Len, arg.Len)
		}
		result = args[0].graph.intern(node)
	}
	return result.Repeat(length)
}

// precedes orders the arguments of a commutative operation, a literal first and then data.
func precedes(a, b *Node) bool {
	for _, first := range []Op{Const, Data} {
		if (a.Op == first) != (b.Op == first) {
			return a.Op == first
		}
	}
	return a.hash < b.hash
}

// Add returns n + m.
func (n *Node) Add(m *Node) *Node { return Apply(Add, n, m) }

// Sub returns n − m.
func (n *Node) Sub(m *Node) *Node { return n.Add(m.Neg()) }

// Mul returns n·m.
func (n *Node) Mul(m *Node) *Node { return Apply(Mul, n, m) }

// Div returns n/m.
func (n *Node) Div(m *Node) *Node { return Apply(Div, n, m) }

// Neg returns −n.
func (n *Node) Neg() *Node { return Apply(Neg, n) }

// Abs returns |n|.
func (n *Node) Abs() *Node { return Apply(Abs, n) }

// Sqrt returns √n.
func (n *Node) Sqrt() *Node { return Apply(Sqrt, n) }

// Exp returns eⁿ.
func (n *Node) Exp() *Node { return Apply(Exp, n) }

// Expm1 returns eⁿ − 1.
func (n *Node) Expm1() *Node { return Apply(Expm1, n) }

// Log returns log n.
func (n *Node) Log() *Node { return Apply(Log, n) }

// Log1p returns log(1 + n).
func (n *Node) Log1p() *Node { return Apply(Log1p, n) }

// Logistic returns 1/(1 + e⁻ⁿ).
func (n *Node) Logistic() *Node { return Apply(Logistic, n) }

// LogAddExp returns log(eⁿ + eᵐ).
func (n *Node) LogAddExp(m *Node) *Node { return Apply(LogAddExp, n, m) }

// Softplus returns log(1 + eⁿ).
func (n *Node) Softplus() *Node { return n.LogAddExp(n.Number(0)) }

// Select returns then where n > 0, and otherwise elsewhere.
func (n *Node) Select(then, otherwise *Node) *Node { return Apply(Select, n, then, otherwise) }

// IfDefined returns then, or otherwise where n is the root or logarithm of a negative number.
func (n *Node) IfDefined(then, otherwise *Node) *Node {
	if !n.partialDomain {
		return then
	}
	return n.unlessNaN(then, otherwise)
}

func (n *Node) unlessNaN(then, otherwise *Node) *Node { return n.Abs().Plus(1).Select(then, otherwise) }

// Larger returns the larger of n and m.
func (n *Node) Larger(m *Node) *Node { return n.Sub(m).Select(n, m) }

// Smaller returns the smaller of n and m.
func (n *Node) Smaller(m *Node) *Node { return n.Sub(m).Select(m, n) }

// Number returns the constant x in n's graph.
func (n *Node) Number(x float64) *Node { return n.graph.Number(x) }

// Plus returns n + x.
func (n *Node) Plus(x float64) *Node { return n.Add(n.Number(x)) }

// Times returns n·x.
func (n *Node) Times(x float64) *Node { return n.Mul(n.Number(x)) }

// Square returns n².
func (n *Node) Square() *Node { return n.Mul(n) }

// Inverse returns 1/n.
func (n *Node) Inverse() *Node { return n.Number(1).Div(n) }

// Pow returns nᵐ.
func (n *Node) Pow(m *Node) *Node {
	if exponent := m.withoutRepeat(); exponent.isRational() {
		return n.power(exponent.Rat).Repeat(max(n.Len, m.Len))
	}
	if m.IsConstant() && (m.Len == 1 || n.signs != positive) { // a whole exponent allows a negative base
		if exponents := m.Elements(); slices.ContainsFunc(exponents, (*Node).IsWhole) {
			if m.Len == 1 {
				return n.Pow(exponents[0])
			}
			bases, powers := n.Repeat(m.Len), make([]*Node, m.Len)
			for i, exponent := range exponents {
				powers[i] = bases.At(i).Pow(exponent)
			}
			return Join(powers...)
		}
	}
	return m.Mul(n.Log()).Exp()
}

func (n *Node) power(exponent *big.Rat) *Node {
	switch {
	case exponent.IsInt() && exponent.Num().BitLen() < 63:
		return n.wholePower(exponent.Num().Int64())
	case exponent.IsInt():
		size := n.Abs().Log().Mul(n.graph.Exact(exponent)).Exp()
		if exponent.Num().Bit(0) == 1 {
			return n.Select(size, size.Neg())
		}
		return size
	case exponent.Cmp(big.NewRat(1, 2)) == 0:
		return n.Sqrt()
	}
	core := n.withoutRepeat()
	return n.graph.intern(Node{Op: Pow, Args: []*Node{core}, Len: core.Len, Rat: exponent}).Repeat(n.Len)
}

func (n *Node) wholePower(k int64) *Node {
	switch {
	case k < 0:
		return n.wholePower(-k).Inverse()
	case k == 0:
		return n.Number(1).Repeat(n.Len)
	case k%2 == 1:
		return n.wholePower(k - 1).Mul(n)
	}
	return n.wholePower(k / 2).Square()
}

// Decimal returns the shortest decimal that rounds to the finite x.
func Decimal(x float64) *big.Rat {
	decimal, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'e', -1, 64))
	return decimal
}
