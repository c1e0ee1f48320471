package draw

import "github.com/fluidlim/fluidlim/internal/graph"

// Move returns next − x. For a state that is not large, the subtraction is taken
// into branches and sums, where it cancels x before any digit is lost.
func (s *Step) Move(f Form) *node {
	const mostUnrolled = 64
	if s.Position.Len > mostUnrolled {
		return f.Next.Sub(s.Position)
	}
	moves, coordinates := s.moving(f.Next), make([]*node, s.Position.Len)
	for coordinate := range coordinates {
		type element struct {
			*node
			index int
		}
		known := map[element]*node{}
		var less func(n *node, i int) *node // element i of n, less the coordinate
		less = func(n *node, i int) *node {
			i %= n.Len
			if known[element{n, i}] != nil {
				return known[element{n, i}]
			}
			var result *node
			at := func(arg *node) *node { return arg.At(i % arg.Len) }
			switch {
			case n.Op == graph.Gather && n.Args[0] != s.Position:
				result = less(n.Args[0], n.Index[i])
			case n.Op == graph.Concat:
				part, within := 0, i
				for ; within >= n.Args[part].Len; part++ {
					within -= n.Args[part].Len
				}
				result = less(n.Args[part], within)
			case n.Op == graph.Select:
				result = at(n.Args[0]).Select(less(n.Args[1], i), less(n.Args[2], i))
			case n.Op == graph.Add && moves[n.Args[0]] && !moves[n.Args[1]]:
				result = less(n.Args[0], i).Add(at(n.Args[1]))
			case n.Op == graph.Add && moves[n.Args[1]] && !moves[n.Args[0]]:
				result = less(n.Args[1], i).Add(at(n.Args[0]))
			default:
				result = at(n).Sub(s.Position.At(coordinate))
			}
			known[element{n, i}] = result
			return result
		}
		coordinates[coordinate] = less(f.Next, coordinate)
	}
	return graph.Join(coordinates...)
}
