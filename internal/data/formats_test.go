package data

import "testing"

func TestJSON(t *testing.T) {
	checkValues(t, "d.json", []example{
		{`{"N": 2, "X": [[1, 2, 3], [4, 5, 6e-1]]}`, "N X:N:3", "N[]=[2] X[2 3]=[1 2 3 4 5 0.6]", ""},
		{`{"y": [NaN, "NaN", Inf, "-inf", -Infinity, "+Infinity", true]}`, "y:", "y[7]=[NaN NaN +Inf -Inf -Inf +Inf 1]", ""},
		{`{"N": [1], "y": 5, "X": 2}`, "N y:N X:N:N", "N[]=[1] y[1]=[5] X[1 1]=[2]", ""},
		{`{"K": 3, "X": [], "Z": [], "A": [[], []]}`, "K X:0:K Z:K:0 A:2:0:", "K[]=[3] X[0 3]=[] Z[3 0]=[] A[2 0 0]=[]", ""},
		{`{"\u0079": 1, "a": {"b": [null]}, "r": [[1], 2], "s": "x\"", "s": 1}`, "y", "y[]=[1]", `4 variables: "a", "r"`},
		{`{"Y": 1}`, "y", "", `1 variable: "Y"`},
	})
	checkErrors(t, "d.json", "X:N:K", map[string]string{
		"{\"X\": [[1, 2],\n [3]]}":  "line 2, column 2: X[2] has 1 element, but X[1] has 2",
		`{"X": [[1, 2], 3]}`:        "X[2] is a number, but",
		`{"X": [1, [2]]}`:           "X[2] is a list, but",
		`{"X": [[1, null]]}`:        "X[1,2] is missing (null)",
		`{"X": [["NA"]]}`:           "X[1,1] is missing",
		`{"X": [["1"]]}`:            `the text "1"`,
		`{"X": [[1e999]]}`:          "too large",
		`{"X": {"0": 1}}`:           "is an object",
		`{"X": [1, 2]}`:             "X has size 2, but is declared with 2 dimensions",
		"{\"X\": [[1]],\n\"X\": 2}": "line 2, column 1: X is given a second time",
		`{"X": [[1,050]]}`:          "leading zero",
		`{"X": [[1 2]]}`:            "column 11: expected a comma or ]",
		`{"X": [[1],]}`:             "no comma before ]",
		`{"X": [[1`:                 "cut short",
		`{'X': 1}`:                  "double quotes",
		`{"X": 1} {"X": 2}`:         "nothing after",
		`[{"X": 1}]`:                "an object with a key for each variable",
		" \n":                       "empty",
	})
}

func TestDump(t *testing.T) {
	checkValues(t, "d.R", []example{
		{"N <-\n2L\n\"y\" <- c(1.5, -2e-1) # why\n`z` = -1:-3; w <- c(a = 1, `b c` = 2:3)", "N y:N z:3 w:3", "N[]=[2] y[2]=[1.5 -0.2] z[3]=[-1 -2 -3] w[3]=[1 2 3]", ""},
		{"X <- structure(c(1, 2, 3, 4, 5, 6),\n.Dim = c(2, 3))", "X:2:3", "X[2 3]=[1 3 5 2 4 6]", ""},
		{"A <- structure(1:12, dim = c(2L, 3L, 2L))", "A:::", "A[2 3 2]=[1 7 3 9 5 11 2 8 4 10 6 12]", ""},
		{"X <- structure(1:6, dim = 2:3, dimnames = list(NULL, c(\"a\", \")\", \"c\"\n)))", "X::", "X[2 3]=[1 3 5 2 4 6]", ""},
		{"y <- structure(c(-1, 1), dim = 2:1, \"`scaled:center`\" = 2)", "y:N", "y[2]=[-1 1]", ""},
		{"N <- 2\nK <- 1\nX <- c(3, 4)\ny <- 5", "N K X:N:K y:K", "N[]=[2] K[]=[1] X[2 1]=[3 4] y[1]=[5]", ""},
		{"a <- integer(0)\nb <- double(2)\nX <- structure(numeric(0), dim = c(0L, 3L))", "a: b: X::", "a[0]=[] b[2]=[0 0] X[0 3]=[]", ""},
		{"y <- c(Inf, -Inf, NaN, TRUE, FALSE, 0x1.8p+1, 1e+05)", "y:", "y[7]=[+Inf -Inf NaN 1 0 3 100000]", ""},
		{`g <- structure(2:1, levels = c("u", "v"), class = "factor")`, "g:", "g[2]=[2 1]", "g is a factor"},
		{"list(N = 2, y = 1:2, s = \"a\")", "N y:N", "N[]=[2] y[2]=[1 2]", `1 variable: "s"`},
		{"d <- structure(list(x = 1:2, y = 3:4), class = \"data.frame\", row.names = c(NA, \n-2L))\ny <- 7", "x: y", "x[2]=[1 2] y[]=[7]", `"d$y"`},
		{"f <-\nfunction (x) \n{\n  y <- x # }\n}\nm <- a ~\n b\nn <- c(NA, 1)\ny <- 1", "y", "y[]=[1]", `"f", "m", "n"`},
	})
	checkErrors(t, "d.R", "y:N", map[string]string{
		"y <- c(1,\n NA)":                      "line 2, column 2: value 2 of y is missing",
		`y <- c("a")`:                          `the text "a"`,
		"y <- rep(1, 3)":                       "R code is not run",
		"y <- 1:3 * 2":                         "R code is not run",
		"y <- c(1, 2)[1]":                      "R code is not run",
		"y <- list(1, 2)":                      "y is a list",
		"y <- 1:2\ny[2] <- 5":                  "line 2, column 1: expected an assignment",
		"y <- 1\ny <- 2":                       "a second time",
		"y <- c(1, 2":                          "cut short",
		"y <- structure(1:5, .Dim = 2:3)":      "5 values, but its dimensions are 2 × 3",
		"y <- structure(1:6, .Dim = 2:3)":      "size 2 × 3, but is declared with 1 dimension",
		"y <- structure(1, .Dim = -1)":         "whole numbers",
		`y <- structure(1, class="integer64")`: "as.numeric",
	})
}
