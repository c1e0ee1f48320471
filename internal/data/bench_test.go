package data

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// BenchmarkRead reads a real and a binary variable of each length.
func BenchmarkRead(b *testing.B) {
	for _, n := range []int{1e4, 1e6} {
		random := rand.New(rand.NewPCG(1, 2))
		x, y, rows := make([]string, n), make([]string, n), make([]string, n)
		for i := range n {
			x[i], y[i] = fmt.Sprintf("%.15g", random.NormFloat64()), fmt.Sprint(random.IntN(2))
			rows[i] = fmt.Sprintf("\"site %d\",%s,%s\n", i, x[i], y[i])
		}
		xs, ys, table := strings.Join(x, ", "), strings.Join(y, ", "), "site,x,y\n"+strings.Join(rows, "")
		for _, file := range [][2]string{
			{"d.json", `{"x": [` + xs + `], "y": [` + ys + `]}`},
			{"d.R", "x <- c(" + xs + ")\ny <- c(" + ys + ")\n"},
			{"d.csv", table},
			{"semicolons.csv", strings.NewReplacer(",", ";", ".", ",").Replace(table)},
		} {
			b.Run(fmt.Sprint(file[0], "/", n), func(b *testing.B) {
				b.SetBytes(int64(len(file[1])))
				for b.Loop() {
					if found, _, err := load("x:N y:N", file[0], file[1]); err != nil || len(found["y"].Values) != n {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
