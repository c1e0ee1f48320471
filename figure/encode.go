package figure

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"io"
	"sync"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// Formats lists the kinds of file that [Figure.Write] makes.
func Formats() []string { return []string{"svg", "pdf", "png"} }

// dotsPerInch is the resolution of a PNG.
const dotsPerInch = 200

// undated keeps the time of day out of a PDF. The canvas hides its document, so only fpdf's defaults can do that.
var undated = sync.OnceFunc(func() {
	epoch := time.Unix(0, 0).UTC()
	fpdf.SetDefaultCreationDate(epoch)
	fpdf.SetDefaultModificationDate(epoch)
	fpdf.SetDefaultCatalogSort(true)
})

// Write writes the figure in one of the [Formats].
func (f Figure) Write(w io.Writer, format string) (err error) {
	switch l := f.layout(); format {
	case "svg":
		_, err = w.Write(l.svg())
	case "pdf":
		undated()
		c := vgpdf.New(l.width, l.height)
		l.draw(c)
		_, err = c.WriteTo(w)
	case "png":
		c := vgimg.NewWith(vgimg.UseWH(l.width, l.height), vgimg.UseDPI(dotsPerInch))
		l.draw(c)
		_, err = vgimg.PngCanvas{Canvas: c}.WriteTo(w)
	default:
		err = fault.Inputf("a figure is svg, pdf or png, not %.20q", format)
	}
	return err
}

// SVG returns one svg element, which is a whole file and can also stand within HTML. It has no script, link or id.
func (f Figure) SVG() []byte { return f.layout().svg() }

// svg replaces the canvas's opening, which has no room for a title or for round joins.
func (l layout) svg() []byte {
	c := vgsvg.New(l.width, l.height)
	l.draw(c)
	var drawn bytes.Buffer
	_, _ = c.WriteTo(&drawn) // a buffer takes everything
	title := l.Title
	for i := 0; l.Title == "" && i < len(l.Panels); i++ {
		if i > 0 {
			title += "; "
		}
		title += cmp.Or(l.Panels[i].Title, l.Panels[i].Y.Label)
	}
	opening := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]gpt" height="%[2]gpt" viewBox="0 0 %[1]g %[2]g" stroke-linejoin="round" role="img">`+"\n<title>%s</title>\n<desc>%s</desc>\n",
		l.width, l.height, html.EscapeString(string(Text(title.String()))), html.EscapeString(string(Text(l.Caption))))
	return append(opening, drawn.Bytes()[bytes.Index(drawn.Bytes(), []byte("<g ")):]...)
}
