package figure

import (
	"strings"
	"sync"

	"codeberg.org/go-fonts/latin-modern/lmmath"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/vg"
)

// typeface has upright text, Greek and mathematical italics in one font.
var typeface = sync.OnceValue(func() *sfnt.Font {
	face, err := sfnt.Parse(lmmath.TTF)
	if err != nil {
		panic(err)
	}
	return face
})

// em is the size at which outlines are read: the font's own.
const em = 1000 << 6

// outline sets a label at a size, from the origin. A character that the font lacks shows as a question mark.
func (l Label) outline(size vg.Length) (path vg.Path, width vg.Length) {
	var buffer sfnt.Buffer
	face, scale, rise := typeface(), size/em, vg.Length(0)
	for _, r := range l {
		switch string(r) {
		case lower:
			scale, rise = 0.72*size/em, -0.2*size
			continue
		case raise:
			scale, rise = 0.72*size/em, 0.38*size
			continue
		case level:
			scale, rise = size/em, 0
			continue
		}
		// The font is embedded, so these cannot fail.
		glyph, _ := face.GlyphIndex(&buffer, r)
		if glyph == 0 {
			glyph, _ = face.GlyphIndex(&buffer, '?')
		}
		advance, _ := face.GlyphAdvance(&buffer, glyph, em, font.HintingNone)
		segments, _ := face.LoadGlyph(&buffer, glyph, em, nil)
		at := func(p fixed.Point26_6) vg.Point {
			return vg.Point{X: snap(width + scale*vg.Length(p.X)), Y: snap(rise - scale*vg.Length(p.Y))}
		}
		for _, s := range segments {
			switch s.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(at(s.Args[0]))
			case sfnt.SegmentOpLineTo:
				path.Line(at(s.Args[0]))
			case sfnt.SegmentOpCubeTo:
				path.CubeTo(at(s.Args[0]), at(s.Args[1]), at(s.Args[2]))
			}
		}
		width += scale * vg.Length(advance)
	}
	return path, width
}

func (l Label) width(size vg.Length) vg.Length {
	_, width := l.outline(size)
	return width
}

// wrap breaks a label into lines of at most that width. A word that is wider is cut short.
func (l Label) wrap(size, width vg.Length) (lines []Label) {
	used := width
	for field := range strings.FieldsSeq(string(l)) {
		word := Label(field)
		for letters := []rune(field); word.width(size) > width; word = Label(letters) + "…" {
			letters = letters[:len(letters)*9/10]
		}
		if used += (" " + word).width(size); used > width {
			lines, used = append(lines, word), word.width(size)
		} else {
			lines[len(lines)-1] += " " + word
		}
	}
	return lines
}

// Shares of a label's width that lie before its anchor.
const flushLeft, centred, flushRight = 0, 0.5, 1

// write draws a label with its baseline through a point, turned by an angle.
func write(c vg.Canvas, l Label, size vg.Length, at vg.Point, align vg.Length, angle float64) {
	path, width := l.outline(size)
	if len(path) == 0 {
		return
	}
	c.Push()
	defer c.Pop()
	if c.Translate(at); angle != 0 {
		c.Rotate(angle)
	}
	c.Translate(vg.Point{X: -align * width})
	c.SetColor(black)
	c.Fill(path)
}
