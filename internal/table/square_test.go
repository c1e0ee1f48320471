package table

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

var names = []string{"mu", "tau"}

func TestLayoutsOfOneMatrix(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("mu\ttau\r\n4\t-0.5\r\n-0.5\t1\r\n")
	for name, text := range map[string]string{
		"commas":          "4,-0.5\n-0.5,1\n",
		"numpy":           "# covariance\n4.000e+00 -5.000e-01\n-5.000e-01 1.000e+00\n",
		"json":            "[[4, -0.5],\n [-0.5, 1]]",
		"R write.csv":     "\"\",\"mu\",\"tau\"\n\"mu\",4,-0.5\n\"tau\",-0.5,1\n",
		"R unnamed":       "\"\",\"V1\",\"V2\"\n\"1\",4,-0.5\n\"2\",-0.5,1\n",
		"R write.table":   "\"mu\" \"tau\"\n\"mu\" 4 -0.5\n\"tau\" -0.5 1\n",
		"R console":       "     [,1] [,2]\n[1,]  4.0 -0.5\n[2,] -0.5  1.0\n",
		"pandas":          ",0,1\n0,4.0,-0.5\n1,-0.5,1.0\n",
		"other order":     "Tau,Mu\n1,-0.5\n-0.5,4\n",
		"rows reordered":  ",mu,tau\ntau,-0.5,1\nmu,4,-0.5\n",
		"European":        "\ufeffProposal, 2nd try;;\r\n;;\r\nmu;tau;\r\n4;-0,5;\r\n-0,5;1;\r\n;;\r\n",
		"padded":          "\n\n , 4 , −0.5 \n\n , -0.5 , 1 ",
		"old Mac":         "4,-0.5\r-0.5,1\r",
		"Excel's Unicode": utf16,
	} {
		if got, err := ReadSquare(strings.NewReader(text), names); err != nil || !reflect.DeepEqual(got, [][]float64{{4, -0.5}, {-0.5, 1}}) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                       "no row of numbers",
		"1,0,0\n0,1,0\n0,0,1\n":  "3 rows, but the model has 2",
		"4,0\n5\n":               "line 2 has 1 cell",
		"4,NA\n0,1\n":            `line 1, number 2: "NA"`,
		"4,0\n0,1\nTotal,x,y\n":  "line 3 is not a row of numbers",
		"1,200;0\n0;1\n":         "decimals or thousands",
		"mu,sigma\n4,0\n0,1\n":   "not tau",
		"4,0.5,0.1\n0.5,1,0.2\n": "line 1 has 3 cells",
		",0\n0,1\n":              "the cell is empty",
		"#DIV/0!,0\n0,1\n":       `line 1, number 1: "#DIV/0!"`,
		"[[4, 0],\n[0, 1],]":     "line 2: invalid character",
		"[[4, null], [null, 1]]": "column 2: null is not",
	} {
		if got, err := ReadSquare(strings.NewReader(text), names); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want %q", text, got, err, want)
		}
	}
}
