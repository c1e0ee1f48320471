package data

import (
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestLayoutsOfOneTable(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("x\ty\r\n-1,5\t0\r\n2\t1\r\n")
	var examples []example
	for text, note := range map[string]string{
		"x,y\n-1.5,0\n2,1\n": "",
		utf16:                "",
		"\ufeffTrial, 2020\r\n\r\nX ;Y;\r\n-1,5;0;\r\n;;\r\n2;1;\r\n;;": "skipped empty rows (line 5)",
		"x\nExported,2024\nx,y\n−1.5,FALSE\n2,True":                     "above the headings (lines 1, 2)",
		"sep=;\nx;y\n-1.5;0\n2;1":                                       "above the headings (line 1)",
		"\"\",\"x\",\"y\"\n\"1\",-1.5,0\n\"2\",2,1\n":                   "",
		",x,y\n0,-1.5,0\n1,2.0,1\n":                                     "",
		"\"x\" \"y\"\n\"New York\" -1.5 0\n\"a \\\"b\\\"\" 2 1\n":       "row names",
		"\"x\",\"y\"\n\"1\",-1.5,0\n\"2\",2,1\n":                        "row names",
		"x\ty\na\t-1.5\t0\nb\t2\t1\n":                                   "row names",
		"     x  y\n0 -1.5  0\n1  2.0  1\n":                             "row names",
		"# x y\n-1.5e+00 0\n2 1\n":                                      "",
		"# x,y\n-1.5,0\n# 7,7\n2,1\n":                                   "skipped comments (line 3)",
		"x,\ty\n-1.5,\t0\n2,\t1\n":                                      "",
		"| x | y |\n|---|--:|\n| -1.5 | 0 |\n| 2 | 1 |\n":               "",
		"#,x,y\n#1,-1.5,0\n#2,2,1\n":                                    `1 column: "#"`,
		"t,x,y\n\"a,\n\"\"b\"\"\",-1.5,0\n5\" nail,2,1\n":               `1 column: "t"`,
		"t,x,y\n\"\\\"a\\\", b\",-1.5,0\n\"C:\\\",2,1\n":                "",
		"t,x,y\n\"open,-1.5,0\nb,2,1\n":                                 "",
		"x,y,t\n-1.5,0,a;2\n2,1,b;3\n":                                  "",
		"x,y,t\n-1.5,0,\"1,5\"\n2,1,NA\n":                               "",
		"x,y,t\n-1.5,0\n2,1,a\n":                                        "matched from the left (line 2)",
		"x,y,\n-1.5,0,check\n2,1,\n":                                    "right of the last heading (line 2)",
		"t,x,y\na,-1.5,0\nb,2,1\nTotal,0.5,1\nMean,0.3,0.5\n":           "skipped totals or averages (lines 4, 5)",
		"x,y\n-1.5,0\n2,1\nTotal,1\n":                                   "skipped totals",
		"t,x,y\nall,-1.5,0\nall,2,1\n":                                  "labelled like totals",
		"x,y\n-1.5,0\n2,1\n\nPreliminary\n":                             "below the table (line 5)",
		"t,x,y\na,-1.5,0\nb,2,1\nSource: trial, 3, 2020\n":              "below the table (line 4)",
		"x;y\n-1,5;0\n2;1\n* measured at noon, 2020;\n":                 "below the table (line 4)",
		"x y\n-1.5 0\n2 1\nMeasured by us in 2020\n":                    "below the table (line 4)",
	} {
		examples = append(examples, example{text, "N x:N y:N", "N[]=[2] x[2]=[-1.5 2] y[2]=[0 1]", note})
	}
	checkValues(t, "d.csv", examples)
}

func TestColumns(t *testing.T) {
	checkValues(t, "d.csv", []example{
		{"y\n1,5\n2\n-3,25", "y:N", "y[3]=[1.5 2 -3.25]", ""},
		{"Trial 2\ny\n1\n2\nSource: trial 2", "y:N", "y[2]=[1 2]", "below the table"},
		{"y;x\n1.234,5;0\n2.000;1", "y:N", "y[2]=[1234.5 2000]", `read "2.000" as 2000`},
		{"y,x\n\"1,234\",0.5\n7,1", "y:N", "y[2]=[1234 7]", `read "1,234" as 1234`},
		{"y;x\n1,234;0,5\n7;1", "y:N", "y[2]=[1.234 7]", ""},
		{"y,x\n1.234,0\nInf,1", "y:N", "y[2]=[1.234 +Inf]", ""},
		{"y\n1\n2\n3\n6", "y:N", "y[4]=[1 2 3 6]", "equals the sum of the others"},
		{"t,y\na,1\nb,2\nc,3\n,6", "y:N", "y[3]=[1 2 3]", "skipped totals"},
		{"Y,y\n1,2", "y:N", "y[1]=[2]", `1 column: "Y"`},
		{"y\n1", "Y:N y:N", "y[1]=[1]", ""},
		{"smoker,weight\ny,3\nn,4", "y:N", "", `"smoker", "weight"`},
		{"n,y\n10,1\n10,2", "N y:N", "N[]=[2] y[2]=[1 2]", `1 column: "n"`},
		{"N,y\n10,1\n12,2", "N n:N", "N[]=[2] n[2]=[10 12]", ""},
		{"N,s,y\n2,0.5,1\n2,0.5,2", "N s y:N", "N[]=[2] s[]=[0.5] y[2]=[1 2]", ""},
		{"y\n1", "n J y:n", "y[1]=[1]", ""},
		{"X2,y,X1\n1,2,3\n4,5,6", "N K X:N:K", "N[]=[2] K[]=[2] X[2 2]=[3 1 6 4]", ""},
		{"x.1,x[2],x_3,x.4.\n1,2,3,4", "K X:N:K", "K[]=[4] X[1 4]=[1 2 3 4]", ""},
		{"X0,X1\n1,2", "X:N:K", "X[1 2]=[1 2]", ""},
		{"X\n1\n2", "X:N:K", "X[2 1]=[1 2]", ""},
		{"x,X1,X2\n1,2,3", "x:N X:N:K", "x[1]=[1] X[1 2]=[2 3]", ""},
	})
}

func TestFaultsOfTables(t *testing.T) {
	checkErrors(t, "d.csv", "N y:N X:N:K s A:N:N:N", map[string]string{
		"t,y\n1,2\n3,\n":                   `d.csv: line 3, column "y": the cell is empty`,
		"t,y\n1,2\nSmith,\n":               `line 3, column "y": the cell is empty`,
		"t,y\n1,2\n\nb,NA\n":               `line 4, column "y": the value is missing`,
		"y\n1\n\"\"\n2\n":                  `line 3, column "y": the cell is empty`,
		"y\n1\n#N/A\n":                     `line 3, column "y": the value is missing`,
		"y\n1\nabout 2\n3\n":               `"about 2" is not a number`,
		"y\n1\nhigh\n":                     `"high" is not a number`,
		"y\n1\ny\n2\n":                     `line 3, column "y": "y" is not a number`,
		"t,y\n\"a\nb\",1\nc,5%\n":          `line 4, column "y": "5%"`,
		"t,y\n1,5,0\n2,5,1\n":              "line 2 has 3 cells, but line 1 has 2 headings",
		"t,y\na,1,5\nb,2,5\n":              "line 2 has 3 cells",
		"y\n1,5\n2,7\n":                    "line 2 has 2 cells",
		"t y z\n1 2 3\n4 5\n":              "line 3 has 2 cells",
		"t;y\n0;1,234\n":                   "comma may mark decimals or thousands",
		"t;y\n0;1.234\n":                   "point may mark decimals or thousands",
		"t;y\n0;1.5\n0;2,5\n":              "line 2 has a decimal point",
		"t,y\na,1\nb,2\nTotal,9\n":         `line 4 is labelled "Total"`,
		"t,y\na,1\nb,2\nSubtotal,3\nc,4\n": `line 4, labelled "Subtotal"`,
		"a,b\n1,2\n\nx,y\n3,4\n":           "line 2 is a row of numbers above",
		"1,2\n3,4\n":                       "no headings",
		"t,y\n":                            "no rows of data",
		"y,y\n1,2\n":                       "columns 1 and 2",
		"X1,X3\n1,2\n":                     "none numbered 2",
		"X,X.1\n1,2\n":                     "number all its columns",
		"s\n1\n2\n":                        `line 3, column "s": s is declared a single number`,
		"A\n1\n":                           "a table cannot hold",
		"PK\x03\x04\x00":                   "export a workbook",
	})
	checkErrors(t, "d.csv", "dose:N Dose:N", map[string]string{"DOSE\n1": "could be dose or Dose"})
}
