package syntax

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim/internal/fault"
)

func bracketed(e *Expr) string {
	if e == nil {
		return "_"
	}
	if e.Args == nil {
		return e.Text
	}
	parts := []string{e.Text}
	for _, arg := range e.Args {
		parts = append(parts, bracketed(arg))
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func TestPrecedence(t *testing.T) {
	for text, want := range map[string]string{
		"-a^b'": "(- (^ a (' b)))", `a * b \ c`: `(* a (\ b c))`, "a % b %/% c + d": "(+ (% a (%/% b c)) d)", "a / b .* c": "(.* (/ a b) c)",
		"a || b && c == d < e": "(|| a (&& b (== c (< d e))))", "a ? b : c ? d : e": "(? a b (? c d e))",
		"t.2[i, :j, ]": "([ (2 t) i (: _ j) (: _ _))", "f(y | 1_000, 1.e-3)": "(f y 1000 1.e-3)", "(a, (b))": "(( a b)",
	} {
		if tree, err := Parse(text); err != nil || bracketed(tree) != want {
			t.Errorf("%s: got %s, %v, want %s", text, bracketed(tree), err, want)
		}
	}
}

func parseFile(t testing.TB, name string) (string, *Program) {
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	program, err := ParseProgram(name, string(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return string(text), program
}

func TestOlderFormsBecomeModernOnes(t *testing.T) {
	_, p := parseFile(t, "older.stan")
	x, model := p.Blocks[Parameters][0].Type, p.Blocks[Model]
	got := fmt.Sprint(len(p.Functions[0].Arguments[0].Type.ArraySizes), len(x.ArraySizes), x.Lower.Text, model[1].Kind == Assign, model[2].Kind == Increment)
	if want := fmt.Sprint(2, 2, "0", true, true); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFaultsAreNamedAndPlaced(t *testing.T) {
	for source, want := range map[string]string{
		"model {\n  x ~ normal(0, 1)\n  y = 2; }": `line 2, column 19: expected ";" before "y"`,
		"model { } data { }":                      "the data block is out of place",
		"paramters { }":                           `did you mean "parameters"`,
		"data { int N = 3; }":                     "only declarations",
		"data { vectr[3] v; }":                    `unknown type "vectr"; did you mean "vector"`,
		"data { matrix[3] m; }":                   "takes 2 sizes",
		"data { simplex<lower=0>[3] m; }":         "takes no bounds",
		"data { real<lower=0, offset=1> x; }":     "but not both",
		"data { complex z; }":                     "complex is not supported",
		"model { target += 2i; }":                 "complex numbers are not supported",
		"model {\n if (1) {\n}":                   `line 1, column 7: this "{" lacks its "}"`,
		"model { print(\"a); }":                   "lacks its closing quote",
		"model { x + 1; }":                        `expected "=" or "~"`,
		"functions { real f(real x) { if (x > 0) return x; else if (x < -5) return 1; } }": "f can reach its end without returning",
		"functions { int f(int n) { while (1) { if (n) break; return n; } } }":             "f can reach its end without returning",
		"model { x ~ 3; }":  "expected a distribution",
		"model { \x1b[2J }": `unexpected character '\x1b'`,
	} {
		if _, err := ParseProgram("p.stan", source, nil); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", source, err, want)
		}
	}
}

func FuzzParseProgram(f *testing.F) {
	for _, name := range []string{"modern.stan", "older.stan"} {
		text, _ := parseFile(f, name)
		f.Add(text, "real x;")
	}
	f.Add("data {\n#include a\n}", "int N;\n#include <b>")
	f.Fuzz(func(t *testing.T, source, included string) {
		program, err := ParseProgram("p.stan", source, func(name, _ string) (string, string, error) { return name, included, nil })
		if (program == nil) == (err == nil) || err != nil && (!errors.Is(err, fault.ErrInput) || err.Error() == "") {
			t.Fatalf("%q: got %v, %v", source, program, err)
		}
	})
}
