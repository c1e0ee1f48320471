package figure

import (
	"bytes"
	"encoding/xml"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/scene"
)

func encoded(f Figure, format string) []byte {
	var file bytes.Buffer
	if err := f.Write(&file, format); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func TestTheSameSeedGivesTheSameBytes(t *testing.T) {
	draw := func(settings fluidlim.Settings) Figure {
		return newStudio(t, example("tandem"), scene.View{}, settings).paths(scene.Course{Radii: []float64{30, 100}})
	}
	first, again, other := draw(fluidlim.Settings{Threads: 1}), draw(fluidlim.Settings{Threads: 3, Kernels: "portable"}), draw(fluidlim.Settings{Seed: 1})
	for _, format := range Formats() {
		if !bytes.Equal(encoded(first, format), encoded(again, format)) {
			t.Errorf("%s: the bytes differ", format)
		}
	}
	if bytes.Equal(first.SVG(), other.SVG()) || !bytes.Contains(encoded(first, "pdf"), []byte("D:19700101")) {
		t.Error("the seed must show in a file, and the date must not")
	}
}

// inked returns the bounds of the pixels that pass a test.
func inked(picture image.Image, passes func(color.NRGBA) bool) (bounds image.Rectangle) {
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if passes(color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA)) {
				bounds = bounds.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return bounds
}

func TestMarksLandWhereTheirAxesSay(t *testing.T) {
	square := [][]Point{{{-4, 1}, {4, 1}, {4, 1e4}, {-4, 1e4}}}
	f := Figure{Panels: []Panel{{X: Axis{Low: -4, High: 4}, Y: Axis{Low: 1, High: 1e4, Log: true}, Marks: []Mark{
		{Shape: Areas, Points: square, Colour: sky},
		{Shape: Dots, Points: [][]Point{{{2, 1e3}, {9, 10}, {math.NaN(), 10}}}, Colour: green, Width: 3},
		{Points: [][]Point{{{0, 10}, {-1e300, 10}}}, Colour: orange, Width: 2},
	}}}}
	picture := must(png.Decode(bytes.NewReader(encoded(f, "png"))))
	of := func(want color.NRGBA) image.Rectangle {
		return inked(picture, func(c color.NRGBA) bool { return c == want })
	}
	frame, dot, line := of(sky), of(green), of(orange)
	near := func(a, b int) bool { return max(a-b, b-a) <= 3 }
	if !near(frame.Dx(), frame.Dy()) || !near((dot.Min.X+dot.Max.X)/2, frame.Min.X+frame.Dx()*3/4) || !near((dot.Min.Y+dot.Max.Y)/2, frame.Min.Y+frame.Dy()/4) {
		t.Errorf("a dot at %v in the frame %v", dot, frame)
	}
	if !near(line.Min.X, frame.Min.X) || !near(line.Max.X, frame.Min.X+frame.Dx()/2+2) {
		t.Errorf("a line over %v in the frame %v", line, frame)
	}
}

func TestLongWordsAndNumbersStayOnThePage(t *testing.T) {
	long := strings.Repeat("W", 200)
	panel := Panel{Title: Text(long[:40]), X: Axis{Label: Name(long), Low: -1.23456e-7, High: 4e-7}, Y: Axis{Label: Name(long), Low: 1e6, High: 1e6 + 0.01}}
	f := Figure{Title: Text(long + " " + long), Panels: []Panel{panel}, Notes: []Label{Text(strings.Repeat("word ", 50) + long)}}
	picture := must(png.Decode(bytes.NewReader(encoded(f, "png"))))
	if ink := inked(picture, func(c color.NRGBA) bool { return c != white }); !ink.In(picture.Bounds().Inset(4)) {
		t.Errorf("ink over %v of %v", ink, picture.Bounds())
	}
	ticks := panel.Y.ticks(216, true)
	if ticks[0].label == ticks[1].label {
		t.Errorf("two ticks read %s", ticks[0].label)
	}
}

func TestAUsersTextStaysText(t *testing.T) {
	const markup = `</title><script>alert("$x_{1}$ & %s")</script>`
	f := within(t, formula("-x^2"), 1).levels()
	f.Title, f.Caption = Text(markup+"\x01"), markup+"\xff\x00"
	decoder, texts := xml.NewDecoder(bytes.NewReader(f.SVG())), 0
	for token, err := decoder.Token(); err != io.EOF; token, err = decoder.Token() {
		switch token := must(token, err).(type) {
		case xml.StartElement:
			if !strings.Contains(" svg title desc g path ", " "+token.Name.Local+" ") {
				t.Errorf("an element %s", token.Name.Local)
			}
		case xml.CharData:
			texts += strings.Count(string(token), markup)
		}
	}
	if texts != 2 {
		t.Errorf("the text came back %d times", texts)
	}
}

func TestLabelsAreMathematical(t *testing.T) {
	for label, want := range map[Label]string{
		Name("x1"): "x_1", Name("theta[2,3]"): "θ_2,3", Name("log(tau)"): "log τ", Name("log(rate)"): "log(rate)", Name("y_obs"): "y_obs",
		number(-1.5e-7, 2): "−1.5×10^−7", number(1e9, 3): "10^9", number(2000, 6): "2000", tex("$h^{1+β}$ = %s", number(0.25, 1)): "h^(1+β) = 0.2",
	} {
		if label.String() != want {
			t.Errorf("%q, want %q", label, want)
		}
	}
	question, _ := Label("?").outline(10)
	for _, r := range italic("hxβπτ") + "Δ∞∇Φ⌊⌋−×±…‖" {
		if path, _ := Label(r).outline(10); len(path) == 0 || len(path) == len(question) && path[0].Pos == question[0].Pos {
			t.Errorf("the font lacks %c", r)
		}
	}
}
