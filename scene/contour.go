package scene

import "math"

// contours traces the edge of the set where a square grid is below a level, by marching squares.
// The grid has a border that is above every level, so each curve closes. They come in the order of the grid.
func contours(grid []float64, side int, level float64, node func(column, row float64) Point) (curves [][]Point) {
	type cell = [2]int
	value := func(c cell) float64 {
		if min(c[0], c[1]) < 0 || max(c[0], c[1]) >= side {
			return math.Inf(1)
		}
		return grid[c[1]*side+c[0]]
	}
	move := func(c, by cell) cell { return cell{c[0] + by[0], c[1] + by[1]} }
	// A curve crosses each edge that joins a node inside to one outside. It is known by its edges that point east.
	east, seen := cell{1, 0}, make([]bool, len(grid))
	for start := range grid {
		inside, out := cell{start % side, start / side}, east
		if seen[start] || !(value(inside) < level) || value(move(inside, out)) < level {
			continue
		}
		var curve []Point
		for {
			a, b := value(inside), value(move(inside, out))
			share := (level - a) / (b - a)
			curve = append(curve, node(float64(inside[0])+share*float64(out[0]), float64(inside[1])+share*float64(out[1])))
			if index := inside[1]*side + inside[0]; out == east && seen[index] {
				break
			} else if out == east {
				seen[index] = true
			}
			onward := cell{-out[1], out[0]}
			switch ahead, across := move(inside, onward), move(move(inside, onward), out); {
			case value(across) < level: // this also joins the nodes of a thin diagonal ridge
				inside, out = across, cell{-onward[0], -onward[1]}
			case value(ahead) < level:
				inside = ahead
			default:
				out = onward
			}
		}
		curves = append(curves, curve)
	}
	return curves
}
