package graph

// Rewrite returns a function that rebuilds expressions from their leaves up,
// with the replacement in place of each node that has one. A replacement may
// use the images of other nodes, and is nil to keep the node's own operation.
func Rewrite(replacement func(n *Node, image func(*Node) *Node) *Node) func(*Node) *Node {
	return memoize(func(self func(*Node) *Node, n *Node) *Node {
		if n.IsConstant() {
			return n
		}
		if other := replacement(n, self); other != nil {
			return other.Repeat(n.Len)
		}
		return n.rebuild(self)
	})
}

// Dependents returns the nodes within the outputs that are a source, or depend on one.
func Dependents(isSource func(*Node) bool, outputs ...*Node) map[*Node]bool {
	dependents := map[*Node]bool{}
	for _, n := range Order(outputs...) {
		dependents[n] = isSource(n)
		for _, arg := range n.Args {
			dependents[n] = dependents[n] || dependents[arg]
		}
	}
	return dependents
}
