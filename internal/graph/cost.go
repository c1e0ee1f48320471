package graph

// Cost weighs the values that depend on an input by the time that they and their slopes take, with 1 for a product.
func Cost(root *Node) (cost float64) {
	for _, n := range Order(root) {
		weight := 1.0
		switch n.Op {
		case Gather, Concat, Neg:
			weight = 0.25
		case Div, Sqrt:
			weight = 3
		case Pow, Exp, Expm1, Log, Log1p, Logistic, Sin, Cos, Atan:
			weight = 10
		case LogAddExp:
			weight = 25
		case Call:
			weight = max(n.Function.Cost, 25)
		}
		if n.variable {
			cost += weight * float64(n.Len)
		}
	}
	return cost
}
