package main

var arithmetic = []kernel{
	function("Copy", "x", 1, func(b *block, x []value) value { return x[0] }),
	unary("Neg", "−x", (*block).neg),
	unary("Abs", "|x|", (*block).abs),
	unary("NegAbs", "−|x|", (*block).negAbs),
	unary("Sqrt", "√x", (*block).sqrt),
	unary("Round", "the integer nearest to x, ties to even", (*block).round),
	unary("Square", "x²", func(b *block, x value) value { return b.mul(x, x) }),
	binary("SquareAdd", "x² + y, rounded once", func(b *block, x, y value) value { return b.mulAdd(x, x, y) }),
	binary("Add", "x + y", (*block).add),
	binary("Sub", "x − y", (*block).sub),
	binary("Mul", "x·y", (*block).mul),
	binary("Div", "x/y", (*block).div),
	binary("Max", "x > y ? x : y", (*block).max),
	binary("Compound", "(1 + x)(1 + y) − 1, accurate in proportion for x, y ≥ 0", func(b *block, x, y value) value {
		return b.mulAdd(x, b.add(y, b.number(1)), y)
	}),
	ternary("MulAdd", "x·y + z, rounded once", (*block).mulAdd),
	ternary("MulSub", "x·y − z, rounded once", (*block).mulSub),
	ternary("NegMulAdd", "z − x·y, rounded once", (*block).negMulAdd),
	ternary("Select", "x > 0 ? y : z", func(b *block, x, y, z value) value {
		return b.choose(b.less(b.number(0), x), y, z)
	}),
}

func unary(name, doc string, f func(*block, value) value) kernel {
	return function(name, doc, 1, func(b *block, x []value) value { return f(b, x[0]) })
}

func binary(name, doc string, f func(*block, value, value) value) kernel {
	return function(name, doc, 2, func(b *block, x []value) value { return f(b, x[0], x[1]) })
}

func ternary(name, doc string, f func(*block, value, value, value) value) kernel {
	return function(name, doc, 3, func(b *block, x []value) value { return f(b, x[0], x[1], x[2]) })
}
