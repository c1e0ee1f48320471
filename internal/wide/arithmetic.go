package wide

import (
	"math"
	"math/big"
)

// A Precision is the number of bits to which results are computed.
type Precision uint

// These two take their transcendental functions from float64. Long is enough
// where large terms cancel exactly, and leave a function of moderate ones.
const (
	Quick Precision = 49 // with 128 bits for arithmetic
	Long  Precision = 50 // with 1536
)

// Ladder lists the precisions to try, in turn, until a result is accurate.
var Ladder = []Precision{Quick, Long, 192, 512, 1536, 4608}

var one = FromFloat(1)

func (p Precision) newFloat() *big.Float {
	if p == Long {
		return new(big.Float).SetPrec(1536)
	}
	return new(big.Float).SetPrec(max(uint(p), 128))
}

// rounded is normalize for the result of one math/big operation.
func rounded(x *big.Float, shift int64) Number {
	exact, bits := x.Acc() == big.Exact, float64(x.Prec())
	result := normalize(x, shift)
	if exact {
		return result
	}
	return result.widen(result.logSize() - bits)
}

// fromSpecial is the result of an operation that was settled in float64. It is
// in doubt if an argument might have been of another sign or kind.
func fromSpecial(result float64, args ...Number) Number {
	x := FromFloat(result)
	for _, arg := range args {
		switch {
		case arg.OutOfRange(), arg.errorBound() == -maxExponent && result != 0:
			x = x.widen(math.Inf(1))
		case !arg.Accurate(1, math.Inf(-1)):
			x = x.widen(maxExponent)
		}
	}
	return x
}

// FromRat rounds x.
func (p Precision) FromRat(x *big.Rat) Number { return rounded(p.newFloat().SetRat(x), 0) }

// Add returns x + y.
func (p Precision) Add(x, y Number) Number {
	if !x.IsFinite() || !y.IsFinite() {
		sum := FromFloat(x.proxy() + y.proxy())
		if x.Lost() || y.Lost() {
			return sum.widen(max(x.errorBound(), y.errorBound()))
		}
		return sum
	}
	if x.logSize() < y.logSize() {
		x, y = y, x
	}
	sum := p.newFloat()
	if y.mantissa == nil || x.exponent-y.exponent > int64(sum.Prec()) {
		return x.widen(max(y.logSize(), y.errorBound()))
	}
	aligned := new(big.Float).SetMantExp(y.mantissa, int(y.exponent-x.exponent))
	return rounded(sum.Add(x.mantissa, aligned), x.exponent).widen(max(x.errorBound(), y.errorBound()))
}

// Sub returns x − y.
func (p Precision) Sub(x, y Number) Number { return p.Add(x, y.Neg()) }

// Mul returns x·y.
func (p Precision) Mul(x, y Number) Number {
	if !x.IsFinite() || !y.IsFinite() {
		return fromSpecial(x.proxy()*y.proxy(), x, y)
	}
	var product Number
	if x.mantissa != nil && y.mantissa != nil {
		product = rounded(p.newFloat().Mul(x.mantissa, y.mantissa), x.exponent+y.exponent)
	}
	return product.widen(x.errorBound() + y.logSize()).widen(y.errorBound() + x.logSize()).
		widen(x.errorBound() + y.errorBound())
}

// Quo returns x/y.
func (p Precision) Quo(x, y Number) Number {
	if !x.IsFinite() || y.mantissa == nil {
		return fromSpecial(x.proxy()/y.proxy(), x, y)
	}
	var quotient Number
	if x.mantissa != nil {
		quotient = rounded(p.newFloat().Quo(x.mantissa, y.mantissa), x.exponent-y.exponent)
	}
	return quotient.widen(x.errorBound() - y.logSize()).widen(y.errorBound() - y.logSize() + quotient.logSize())
}

// Sqrt returns √x.
func (p Precision) Sqrt(x Number) Number {
	if x.mantissa == nil && x.special == 0 {
		return Number{}.widen(x.errorBound() / 2)
	}
	if x.mantissa == nil || x.Sign() < 0 {
		return fromSpecial(math.Sqrt(x.proxy()), x)
	}
	even := new(big.Float).SetMantExp(x.mantissa, int(x.exponent&1))
	root := p.newFloat()
	bits := float64(root.Prec())
	result := normalize(root.Sqrt(even), x.exponent>>1)
	return result.widen(result.logSize() - bits).widen(x.errorBound() - result.logSize())
}

// Select returns x if condition > 0, and otherwise y.
func (p Precision) Select(condition, x, y Number) Number {
	if condition.Sign() <= 0 {
		x, y = y, x
	}
	if condition.IsFinite() && !condition.Accurate(1, math.Inf(-1)) {
		gap := p.Sub(x, y)
		return x.widen(min(max(gap.logSize(), gap.errorBound()), maxExponent))
	}
	return x
}
