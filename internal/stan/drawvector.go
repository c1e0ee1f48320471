package stan

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/draw"
	"github.com/fluidlim/fluidlim/internal/matrix"
	"github.com/fluidlim/fluidlim/internal/trace"
)

// addDraw adds a multivariate draw.
func (g group) addDraw(stem, signature string, call func(in *interpreter, x []value) value) {
	g.add(stem+drawSuffix, signature, func(in *interpreter, x []value) value {
		in.mustDraw(stem + drawSuffix)
		return call(in, x)
	})
}

func init() {
	g := group("Random draws")
	for suffix, oddsOf := range map[string]func(in *interpreter, v value) []cell{
		"": func(in *interpreter, v value) []cell {
			in.demand("simplex", v, argument("vector of probabilities"))
			return v.cells
		},
		"_logit": func(in *interpreter, v value) []cell { return in.callBuiltin("softmax", v).cells },
	} {
		g.addDraw("categorical"+suffix, "vector", func(in *interpreter, x []value) value { return in.drawCategory(oddsOf(in, x[0])) })
		g.addDraw("multinomial"+suffix, "vector real", func(in *interpreter, x []value) value { return in.drawCounts(oddsOf(in, x[0]), x[1]) })
	}
	g.addDraw("dirichlet", "vector", func(in *interpreter, x []value) value { return vectorOf(in.drawShares(x[0].cells)) })
	g.addDraw("dirichlet_multinomial", "vector real", func(in *interpreter, x []value) value { return in.drawCounts(in.drawShares(x[0].cells), x[1]) })
	for stem, cdf := range map[string]string{"ordered_logistic": "inv_logit", "ordered_probit": "Phi"} {
		g.addDraw(stem, "real vector", func(in *interpreter, x []value) value {
			in.demand("ordered", x[1], argument("cutpoints"))
			below := slices.Concat([]cell{0}, in.each(cdf, in.shifted(x[1].cells, x[0].cells[0])), []cell{one})
			in.Next()
			return in.drawCategory(mapped(len(below)-1, func(k int) cell { return in.Sub(below[k+1], below[k]) }))
		})
	}

	for suffix, factor := range map[string]factoring{"": (*interpreter).factor, "_cholesky": givenFactor} {
		g.addDraw("multi_normal"+suffix, "vectors square", func(in *interpreter, x []value) value {
			l := factor(in, x[1], "covariance")
			return in.drawAround(x[0], l.Rows, func(z matrix.Matrix) matrix.Matrix { return in.Product(l, z) })
		})
		g.addDraw("multi_student_t"+suffix, "real vectors square", func(in *interpreter, x []value) value {
			l := factor(in, x[2], "scale matrix")
			return in.drawAround(x[1], l.Rows, func(z matrix.Matrix) matrix.Matrix {
				spread := in.each("sqrt", mapped(z.Columns, func(int) cell { return in.draw("scaled_inv_chi_square", x[0].cells[0], one) }))
				normal := in.Product(l, z)
				in.Next()
				return in.Generate(z.Rows, z.Columns, func(i, n int) cell { return in.Mul(normal.At(i, n), spread[n]) })
			})
		})
	}
	g.addDraw("multi_normal_prec", "vectors square", func(in *interpreter, x []value) value {
		l := in.factor(x[1], "precision")
		return in.drawAround(x[0], l.Rows, func(z matrix.Matrix) matrix.Matrix { return in.SolveUpper(l.Transposed(), z) })
	})
}

var category = trace.Define(func(x []*node) *node { return draw.Category(x[0], x[1:]) }, nil)

// maxCategories keeps the comparisons of one draw, which are unrolled, in proportion.
const maxCategories = 1000

func (in *interpreter) drawCategory(odds []cell) value {
	if len(odds) == 0 || len(odds) > maxCategories {
		in.fail("a draw must have from 1 to the limit of %d categories, not %d", maxCategories, len(odds))
	}
	in.spend(len(odds), len(odds))
	return in.integer(in.Apply(category, append([]cell{in.noise(draw.UniformInput)}, odds...)...))
}

// remainders returns the sum of each cell and those after it.
func (in *interpreter) remainders(cells []cell) []cell {
	if len(cells) == 0 {
		in.fail("this draw needs a vector that is not empty")
	}
	sums := slices.Clone(cells)
	for k := len(sums) - 2; k >= 0; k-- {
		sums[k] = in.Add(sums[k], sums[k+1])
	}
	in.Next()
	return sums
}

// drawCounts gives each category a binomial share of the trials that are left.
func (in *interpreter) drawCounts(odds []cell, trials value) value {
	in.mustBeInteger(trials, "the number of trials")
	rest, left := in.remainders(odds), trials.cells[0]
	return in.generate(shape{integer: true, dims: []int{len(odds)}}, func(k int) cell {
		if k == len(odds)-1 {
			return left
		}
		count := in.draw("binomial", left, in.Select(rest[k], in.Div(odds[k], rest[k]), 0))
		left = in.Sub(left, count)
		return count
	})
}

// drawShares breaks a stick, which unlike a ratio of gamma variables cannot underflow to 0/0.
func (in *interpreter) drawShares(counts []cell) []cell {
	in.demandAbove(counts, 0, "prior counts")
	rest, left := in.remainders(counts), one
	return mapped(len(counts), func(k int) cell {
		if k == len(counts)-1 {
			return left
		}
		broken := in.draw("beta", counts[k], rest[k+1])
		share := in.Mul(left, broken)
		left = in.Mul(left, in.Sub(one, broken))
		return share
	})
}

// drawAround adds to each location the image of a column of standard normals.
func (in *interpreter) drawAround(locations value, size int, image func(z matrix.Matrix) matrix.Matrix) value {
	in.mustMatch("this draw", locations.dims[len(locations.dims)-1], size)
	in.Next()
	deviations := image(in.Generate(size, len(locations.elements()), func(int, int) cell { return in.noise(draw.NormalInput) }))
	in.Next()
	return in.generate(shape{kind: vectorKind, dims: locations.dims}, func(i int) cell { return in.Add(locations.cells[i], deviations.At(i%size, i/size)) })
}
