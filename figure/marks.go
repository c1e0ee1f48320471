package figure

import (
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// snap rounds to a hundredth of a point, which keeps files short.
func snap(x vg.Length) vg.Length { return vg.Length(math.Round(100*float64(x))/100) + 0 }

func length(p vg.Point) vg.Length { return vg.Length(math.Hypot(float64(p.X), float64(p.Y))) }

// A pen draws within one rectangle.
type pen struct {
	draw.Canvas
	x, y Axis
}

// place leaves out what is not finite, and pulls in what is so far off that it could not be clipped.
func (p pen) place(points []Point) (placed []vg.Point) {
	for _, point := range points {
		x, y := p.x.share(point[0]), p.y.share(point[1])
		if far := max(math.Abs(x), math.Abs(y), 1e4) / 1e4; far-far == 0 {
			placed = append(placed, vg.Point{X: p.X(x / far), Y: p.Y(y / far)})
		}
	}
	return placed
}

func (p pen) mark(m Mark) {
	var strokes, fills vg.Path
	width := vg.Length(m.Width)
	for _, points := range m.Points {
		switch line := p.place(points); m.Shape {
		case Lines, Streams:
			for _, piece := range p.ClipLinesXY(line) {
				if strokes = through(strokes, simplified(piece)); m.Shape == Streams {
					fills = append(fills, headOnTheWay(piece)...)
				}
			}
		case Areas:
			fills = through(fills, simplified(line))
		case Arrows:
			if len(line) == 2 {
				shaft := line[1].Sub(line[0])
				size := min(2.2+2.4*width, 0.75*length(shaft))
				fills = append(fills, head(line[1], shaft, size)...)
				strokes = through(strokes, []vg.Point{line[0], line[1].Sub(shaft.Scale(0.7 * size / max(length(shaft), 1e-9)))})
			}
		default:
			for _, at := range slices.DeleteFunc(line, func(at vg.Point) bool { return !p.Contains(at) }) {
				switch m.Shape {
				case Dots:
					fills = append(fills, disc(at, width)...)
				case Rings:
					strokes = append(strokes, disc(at, 3*width)...)
				case Crosses:
					for _, arm := range []vg.Point{{X: 2.4 * width, Y: 2.4 * width}, {X: 2.4 * width, Y: -2.4 * width}} {
						strokes = through(strokes, []vg.Point{at.Sub(arm), at.Add(arm)})
					}
				}
			}
		}
	}
	p.SetColor(m.Colour)
	p.SetLineWidth(width)
	if p.SetLineDash(nil, 0); m.Dashed {
		p.SetLineDash([]vg.Length{3.5, 2.5}, 0)
	}
	if len(strokes) > 0 {
		p.Stroke(strokes)
	}
	if len(fills) > 0 {
		p.Fill(fills)
	}
}

// through adds a line to a path.
func through(path vg.Path, line []vg.Point) vg.Path {
	for i, at := range line {
		if at = (vg.Point{X: snap(at.X), Y: snap(at.Y)}); i == 0 {
			path.Move(at)
		} else {
			path.Line(at)
		}
	}
	return path
}

// simplified drops the points that no reader could miss, by Douglas and Peucker's rule.
func simplified(line []vg.Point) []vg.Point {
	const unseen = 0.08
	if len(line) < 3 {
		return line
	}
	first, chord := line[0], line[len(line)-1].Sub(line[0])
	furthest, most := 0, vg.Length(unseen)
	for i, at := range line {
		along := min(max(at.Sub(first).Dot(chord)/max(chord.Dot(chord), 1e-12), 0), 1)
		if off := length(at.Sub(first).Sub(chord.Scale(along))); off > most {
			furthest, most = i, off
		}
	}
	if furthest == 0 {
		return []vg.Point{first, line[len(line)-1]}
	}
	return slices.Concat(simplified(line[:furthest+1]), simplified(line[furthest:])[1:])
}

// head is an arrowhead with its tip at a point.
func head(tip, heading vg.Point, size vg.Length) vg.Path {
	if length(heading) == 0 {
		return nil
	}
	back := heading.Scale(size / length(heading))
	side := vg.Point{X: -0.36 * back.Y, Y: 0.36 * back.X}
	return through(nil, []vg.Point{tip, tip.Sub(back).Add(side), tip.Sub(back.Scale(0.78)), tip.Sub(back).Sub(side), tip})
}

// headOnTheWay puts an arrowhead a little way along a line, where its neighbours are still apart.
func headOnTheWay(line []vg.Point) vg.Path {
	left := vg.Length(13)
	for i := 1; i < len(line); i++ {
		leg := line[i].Sub(line[i-1])
		if length(leg) > left {
			return head(line[i-1].Add(leg.Scale(left/length(leg))), leg, 4.2)
		}
		left -= length(leg)
	}
	return nil
}

// disc is made of four curves, since the back ends do not agree on arcs.
func disc(centre vg.Point, radius vg.Length) (path vg.Path) {
	const bulge = 0.5523
	arm := vg.Point{X: radius}
	path.Move(centre.Add(arm))
	for range 4 {
		next := vg.Point{X: -arm.Y, Y: arm.X}
		path.CubeTo(centre.Add(arm).Add(next.Scale(bulge)), centre.Add(next).Add(arm.Scale(bulge)), centre.Add(next))
		arm = next
	}
	return path
}
