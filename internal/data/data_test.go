package data

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// declare reads "N y:N X:N:2". Scalars in capitals are integers.
func declare(text string) (wanted []Declaration) {
	for word := range strings.FieldsSeq(text) {
		parts := strings.Split(word, ":")
		wanted = append(wanted, Declaration{parts[0], len(parts) == 1 && word == strings.ToUpper(word), parts[1:]})
	}
	return wanted
}

// load takes a name and a text for each file.
func load(declarations string, namesAndTexts ...string) (map[string]Variable, []string, error) {
	var files []*File
	for i := 0; i < len(namesAndTexts); i += 2 {
		f, err := Read(namesAndTexts[i], strings.NewReader(namesAndTexts[i+1]))
		if err != nil {
			return nil, nil, err
		}
		files = append(files, f)
	}
	return Resolve(files, declare(declarations))
}

// An example gives the variables, or a part of the error. Its note is a part of the notes.
type example struct{ text, declarations, want, note string }

func checkValues(t *testing.T, name string, examples []example) {
	t.Helper()
	for _, e := range examples {
		found, notes, err := load(e.declarations, name, e.text)
		var got []string
		for _, d := range declare(e.declarations) {
			if v, ok := found[d.Name]; ok {
				got = append(got, fmt.Sprintf("%s%v=%v", d.Name, v.Dims, v.Values))
			}
		}
		if err != nil || strings.Join(got, " ") != e.want || !strings.Contains(strings.Join(notes, "\n"), e.note) {
			t.Errorf("%q:\ngot  %v, %q, %v\nwant %s, %q", e.text, got, notes, err, e.want, e.note)
		}
	}
}

func checkErrors(t *testing.T, name, declarations string, wants map[string]string) {
	t.Helper()
	for text, want := range wants {
		found, notes, err := load(declarations, name, text)
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, %q, %v; want %q", text, found, notes, err, want)
		}
	}
}

func TestSeveralFiles(t *testing.T) {
	found, notes, err := load("N y:N prior absent", "a.csv", "y\n1\n2\n", "b.json", `{"N": 5, "prior": 2}`)
	if _, ok := found["absent"]; err != nil || ok || notes != nil || found["N"].Values[0] != 5 || found["prior"].Values[0] != 2 {
		t.Errorf("a given size must win over the row count: got %v, %q, %v", found, notes, err)
	}
	if _, _, err = load("y:N", "a.csv", "Y\n1\n", "b.R", "y <- 1"); err == nil || !strings.Contains(err.Error(), "y is given by both a.csv and b.R") {
		t.Errorf("got %v", err)
	}
}

func TestContentDecidesWithoutAnExtension(t *testing.T) {
	var examples []example
	for _, text := range []string{` {"y": [1, 2]}`, "# data\n`y` <-\nc(1, 2)", "list(y = 1:2)", "y\n1\n2"} {
		examples = append(examples, example{text, "y:N", "y[2]=[1 2]", ""})
	}
	checkValues(t, "-", examples)
}

func TestPlacesAndNames(t *testing.T) {
	for _, c := range [][4]string{
		{"d.csv", "Title\n\nX2,X1\n1,2\n\n3,4\n", `d.csv, line 6, column "X1"`, "[X2 X1]"},
		{"d.json", "{\"é\": 0,\n \"X\": [[2, 1],\n [4, 3]]}", "d.json, line 3, column 3 (X[2,1])", "[é X]"},
		{"d.R", "X <- structure(c(2,\n4, 1, 3), .Dim = c(2, 2))", "d.R, line 2, column 1 (X[2,1])", "[X]"},
	} {
		f, err := Read(c[0], strings.NewReader(c[1]))
		if err != nil {
			t.Fatal(err)
		}
		found, _, err := Resolve([]*File{f}, declare("X:N:K"))
		if err != nil {
			t.Fatal(err)
		}
		if x := found["X"]; x.Values[2] != 4 || x.Place(2) != c[2] || fmt.Sprint(f.Names()) != c[3] {
			t.Errorf("%s: got %v, %s, %v", c[0], x.Values, x.Place(2), f.Names())
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestLimits(t *testing.T) {
	if _, err := Read("d.json", endless{}); err == nil || !strings.Contains(err.Error(), "limit of 256 MB") {
		t.Errorf("got %v", err)
	}
	commas := strings.Repeat(",", MaxValues+1)
	checkErrors(t, "d.json", "y", map[string]string{
		`{"y":` + strings.Repeat("[", 1e5):        "deeper than the limit",
		strings.Repeat(`{"y":`, 1e5):              "deeper than the limit",
		"{" + strings.Repeat(`"a":1,`, 2e5) + "}": "100000 variables",
		"{" + commas: "20000000 values",
	})
	checkErrors(t, "d.R", "y", map[string]string{
		"y <- " + strings.Repeat("c(", 1e5): "deeper than the limit",
		"y <- " + strings.Repeat("(", 1e5):  "deeper than the limit",
		"y <- 1:1e12":                       "20000000 values",
		"y <- integer(1e9)":                 "20000000 values",
	})
	checkErrors(t, "d.csv", "y", map[string]string{
		"x,y\n1,2\n" + commas:           "20000000 cells",
		"y" + strings.Repeat("\n", 6e6): "5000000 lines",
	})
}

func FuzzRead(f *testing.F) {
	f.Add(uint8(0), `{"N": 2, "y": [1, "-Inf"], "X": [[1], [NaN]], "o": {"a": null}}`)
	f.Add(uint8(1), "N <- 2L; y = c(a = 1, -2:3)\nX <- structure(double(0), .Dim = c(2, 0), z = f(1))\nl <- list(s = 'a')")
	f.Add(uint8(2), "Title\n\nid;Y;X1;X2\n\"a\nb\";1,5;2;TRUE\nb;1.000;2;3\nTotal;1001,5;4;4\nSource: me")
	f.Add(uint8(2), "# y X\n\"1\" 2 3\n\"2\" 4 5\n")
	f.Fuzz(func(t *testing.T, format uint8, text string) {
		const declarations = "N K s y:N X:N:K"
		found, _, err := load(declarations, []string{"d.json", "d.R", "d.csv"}[format%3], text)
		if err != nil && !errors.Is(err, fault.ErrInput) {
			t.Fatal(err)
		}
		for _, d := range declare(declarations) {
			v, ok := found[d.Name]
			size := 1
			for _, n := range v.Dims {
				size *= n
			}
			if ok && (len(v.Dims) != len(d.Sizes) || size != len(v.Values) || v.Place(size-1) == "") {
				t.Fatalf("%s has sizes %v and %d values", d.Name, v.Dims, len(v.Values))
			}
		}
	})
}
