package wide

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestKnownDigits(t *testing.T) {
	const p Precision = 256
	two := FromFloat(2)
	for digits, got := range map[string]Number{
		"2.71828182845904523536028747135266249775724709369995":  p.Exp(one),
		"0.69314718055994530941723212145817656807550013436025":  p.Log(two),
		"2.30258509299404568401799145468436420760110148862877":  p.Log(FromFloat(10)),
		"3.14159265358979323846264338327950288419716939937510":  p.Pi(),
		"0.78539816339744830961566084581987572104929234984377":  p.Atan(one),
		"0.84147098480789650665250232163029899962256306079837":  p.Sin(one),
		"0.54030230586813971740093660744297660373231042061792":  p.Cos(one),
		"1.41421356237309504880168872420969807856967187537694":  p.Pow(two, FromFloat(0.5)),
		"-1.41421356237309504880168872420969807856967187537694": p.Sqrt(two).Neg(),
	} {
		want, _ := new(big.Rat).SetString(digits)
		if miss := p.Sub(got, p.FromRat(want)).Float64(); !(math.Abs(miss) < 2e-50) {
			t.Errorf("%s: off by %g", digits, miss)
		}
	}
}

// The error that a number claims must cover its distance from a far more precise result.
func TestErrorEstimatesHold(t *testing.T) {
	functions := map[string]func(Precision, Number) Number{
		"exp": Precision.Exp, "expm1": Precision.Expm1, "log": Precision.Log, "log1p": Precision.Log1p,
		"sin": Precision.Sin, "cos": Precision.Cos, "atan": Precision.Atan, "logistic": Precision.Logistic,
		"cancelling": func(p Precision, x Number) Number { return p.Sub(p.Sqrt(p.Add(p.Mul(x, x), one)), x) },
	}
	random := rand.New(rand.NewPCG(1, 1))
	for name, f := range functions {
		for range 40 {
			x := FromFloat(random.NormFloat64() * math.Exp2(float64(random.IntN(120)-80)))
			const fine Precision = 2048
			want := f(fine, x)
			for _, p := range Ladder[:4] {
				got := f(p, x)
				if miss := fine.Sub(got, want); want.IsFinite() && miss.logSize() > got.errorBound()+3 {
					t.Errorf("%s(%g) at %d bits: off by 2^%g, claims 2^%g", name, x.Float64(), p, miss.logSize(), got.errorBound())
				}
			}
		}
	}
}

func TestRangeOfExponents(t *testing.T) {
	const p Precision = 192
	if got := p.Log(p.Exp(FromFloat(-3e14))).Float64(); got != -3e14 {
		t.Errorf("log(exp(-3e14)) = %g", got)
	}
	if got := p.Add(one, p.Exp(FromFloat(-1e100))); got.Float64() != 1 || !got.Accurate(100, math.Inf(-1)) {
		t.Errorf("1 + exp(-1e100) = %+v", got)
	}
	for _, x := range []Number{p.Exp(FromFloat(1e100)), p.Log(p.Exp(FromFloat(-1e100)))} {
		if !x.OutOfRange() {
			t.Errorf("%+v passes for a number", x)
		}
	}
}
