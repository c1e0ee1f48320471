package figure

import (
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Sizes, in points.
const (
	titleSize, labelSize, tickSize, noteSize = 11, 10.5, 9, 9
	lineHeight, margin, tickLength           = 13, 6, 3
	keyWidth, keyGap                         = 18, 12
	leastWidth                               = 270
	mostColumns                              = 3
)

// A layout holds what is drawn in each place. Every panel is a square, so equal ranges give equal scales.
type layout struct {
	Figure
	side, width, height vg.Length
	title, notes        []Label
	frames              []frame
	legend              [][]Mark
	panelsHeight        vg.Length
}

type frame struct {
	corner         vg.Point // the upper left one, measured down from the title
	xTicks, yTicks []tick
	yWidth         vg.Length // of the widest label
}

func (f Figure) layout() layout {
	l := layout{Figure: f, side: 164}
	if len(f.Panels) == 1 {
		l.side = 216
	}
	columns := mostColumns
	if len(f.Panels) == 4 {
		columns = 2
	}
	var above, left, right vg.Length = 4, 0, 0
	for _, p := range f.Panels {
		fr := frame{xTicks: p.X.ticks(l.side, false), yTicks: p.Y.ticks(l.side, true)}
		for _, t := range fr.yTicks {
			fr.yWidth = max(fr.yWidth, t.label.width(tickSize))
		}
		for _, t := range fr.xTicks {
			right = max(right, t.label.width(tickSize)/2-vg.Length(1-t.share)*l.side)
		}
		if left = max(left, fr.yWidth+tickLength+lineHeight+8); p.Title != "" {
			above = lineHeight + 4
		}
		l.frames = append(l.frames, fr)
	}
	cell := vg.Point{X: left + l.side + right + margin + 2, Y: above + l.side + 2*lineHeight + 8}
	for i := range l.frames {
		l.frames[i].corner = vg.Point{X: margin + vg.Length(i%columns)*cell.X + left, Y: vg.Length(i/columns)*cell.Y + above}
	}
	l.width = max(margin+vg.Length(min(len(f.Panels), columns))*cell.X, leastWidth)
	l.panelsHeight = vg.Length((len(f.Panels)+columns-1)/columns) * cell.Y

	room := l.width - 2*margin
	if l.title = f.Title.wrap(titleSize, room); len(l.title) > 3 {
		l.title = append(l.title[:3], "…")
	}
	var paragraph Label
	for _, note := range f.Notes {
		paragraph += " " + note
	}
	l.notes = paragraph.wrap(noteSize, room-2*margin)
	l.legend = f.legendRows(room)
	l.height = 2*margin + l.panelsHeight + lineHeight*vg.Length(len(l.title)+len(l.legend)+len(l.notes)) + 2
	l.width, l.height = vg.Length(math.Ceil(float64(l.width))), vg.Length(math.Ceil(float64(l.height)))
	return l
}

func entryWidth(m Mark) vg.Length { return keyWidth + 4 + m.Name.width(noteSize) + keyGap }

func (f Figure) legendRows(room vg.Length) (rows [][]Mark) {
	used := vg.Length(math.Inf(1))
	for _, m := range f.legend() {
		if used += entryWidth(m); used > room+keyGap {
			rows, used = append(rows, nil), entryWidth(m)
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], m)
	}
	return rows
}

func (l layout) draw(c vg.Canvas) {
	c.SetColor(white)
	c.Fill(vg.Rectangle{Max: vg.Point{X: l.width, Y: l.height}}.Path())
	top := l.height - margin
	lines := func(labels []Label, size vg.Length) {
		for _, line := range labels {
			top -= lineHeight
			write(c, line, size, vg.Point{X: l.width / 2, Y: top + 4}, centred, 0)
		}
	}
	lines(l.title, titleSize)
	for i, fr := range l.frames {
		low := vg.Point{X: fr.corner.X, Y: top - fr.corner.Y - l.side}
		fr.draw(draw.Canvas{Canvas: c, Rectangle: vg.Rectangle{Min: low, Max: low.Add(vg.Point{X: l.side, Y: l.side})}}, l.Panels[i])
	}
	top -= l.panelsHeight
	for _, row := range l.legend {
		top -= lineHeight
		at := vg.Point{X: (l.width + keyGap) / 2, Y: top + 4}
		for _, m := range row {
			at.X -= entryWidth(m) / 2
		}
		for _, m := range row {
			drawEntry(c, m, at)
			at.X += entryWidth(m)
		}
	}
	top -= 2
	lines(l.notes, noteSize)
}

var unit = Axis{High: 1}

func drawEntry(c vg.Canvas, m Mark, at vg.Point) {
	switch m.Shape {
	case Lines, Streams, Arrows:
		m.Points, m.Width = [][]Point{{{0, 0.5}, {1, 0.5}}}, max(m.Width, 0.8)
	case Areas:
		m.Points = [][]Point{{{0.2, 0}, {1, 0}, {1, 1}, {0.2, 1}}}
	default:
		m.Points = [][]Point{{{0.7, 0.5}}}
	}
	key := vg.Rectangle{Min: at.Sub(vg.Point{Y: 1.5}), Max: at.Add(vg.Point{X: keyWidth, Y: 7})}
	pen{draw.Canvas{Canvas: c, Rectangle: key}, unit, unit}.mark(m)
	write(c, m.Name, noteSize, at.Add(vg.Point{X: keyWidth + 4}), flushLeft, 0)
}

func (fr frame) draw(c draw.Canvas, p Panel) {
	for _, m := range p.Marks {
		pen{c, p.X, p.Y}.mark(m)
	}
	path := c.Rectangle.Path()
	addTick := func(t tick, at, outward vg.Point) {
		if t.label == "" {
			outward = outward.Scale(0.5)
		}
		path = through(path, []vg.Point{at, at.Add(outward)})
	}
	for _, t := range fr.xTicks {
		addTick(t, vg.Point{X: c.X(t.share), Y: c.Min.Y}, vg.Point{Y: -tickLength})
		write(c, t.label, tickSize, vg.Point{X: c.X(t.share), Y: c.Min.Y - lineHeight}, centred, 0)
	}
	for _, t := range fr.yTicks {
		addTick(t, vg.Point{X: c.Min.X, Y: c.Y(t.share)}, vg.Point{X: -tickLength})
		write(c, t.label, tickSize, vg.Point{X: c.Min.X - tickLength - 2, Y: c.Y(t.share) - 2.8}, flushRight, 0)
	}
	c.SetLineStyle(draw.LineStyle{Color: black, Width: 0.6})
	c.Stroke(path)
	// A label that is longer than the side is set smaller.
	fit := func(l Label) vg.Length { return labelSize * min(1, (c.Size().X+margin)/l.width(labelSize)) }
	write(c, p.X.Label, fit(p.X.Label), vg.Point{X: c.Center().X, Y: c.Min.Y - 2*lineHeight}, centred, 0)
	write(c, p.Y.Label, fit(p.Y.Label), vg.Point{X: c.Min.X - fr.yWidth - tickLength - 8, Y: c.Center().Y}, centred, math.Pi/2)
	write(c, p.Title, fit(p.Title), vg.Point{X: c.Center().X, Y: c.Max.Y + 6}, centred, 0)
}
