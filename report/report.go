// Package report writes an analysis as one HTML file, with its pictures. The file has no script, and asks for nothing from the network.
package report

import (
	_ "embed"
	"html/template"
	"io"

	"github.com/fluidlim/fluidlim/figure"
	"github.com/fluidlim/fluidlim/scene"
	"github.com/fluidlim/fluidlim/stability"
)

// A Report is an analysis in words. Every string is shown as text, whatever it holds.
type Report struct {
	// Title names the model, and Problem says what was asked.
	Title   string `json:"title"`
	Problem []Row  `json:"problem"`

	Ergodicity stability.Ergodicity `json:"ergodicity"`
	// Verdict is one sentence, and Summary what goes with it.
	Verdict  string    `json:"verdict"`
	Summary  []Row     `json:"summary"`
	Findings []Finding `json:"findings"`

	Evidence   []Row                 `json:"evidence"`
	Conditions []stability.Condition `json:"conditions"`
	Assumed    []string              `json:"assumed"`

	// Command reproduces the report, and Source is the model's formula or program.
	Command string `json:"command"`
	Source  string `json:"-"`

	// Reword, if given, is applied to each picture's caption, as to put names for the numbers of coordinates.
	Reword func(string) string `json:"-"`
}

// A Row is some lines under a label.
type Row struct {
	Label string   `json:"label"`
	Lines []string `json:"lines"`
}

// A Finding is one thing to act on.
type Finding struct {
	Kind stability.Kind `json:"kind"`
	// Gravity is serious, remote or unweighed.
	Gravity string `json:"gravity"`
	Where   string `json:"where"`
	Details []Row  `json:"details"`
}

//go:embed report.html
var source string

// A picture is a figure in parts, which a narrow screen can stack.
type picture struct {
	Panels  []template.HTML
	Legend  template.HTML
	Caption string
}

// picture trusts an SVG, since package figure draws text as outlines and escapes the rest.
func (r Report) picture(f figure.Figure) *picture {
	if r.Reword != nil {
		f.Caption = r.Reword(f.Caption)
	}
	p := &picture{Caption: f.Caption}
	panels, legend := f.Split()
	for _, panel := range panels {
		p.Panels = append(p.Panels, template.HTML(panel.SVG()))
	}
	if legend != nil {
		p.Legend = template.HTML(legend.SVG())
	}
	for _, note := range f.Notes {
		p.Caption += " " + note.String()
	}
	return p
}

// Write writes the report, with the portrait of the same analysis. An empty portrait gives no pictures.
func (r Report) Write(w io.Writer, portrait scene.Portrait) error {
	page := struct {
		Report
		OfFindings, OfEvidence []*picture
		Missing                []string
	}{Report: r, OfFindings: make([]*picture, max(len(r.Findings), len(portrait.Findings))), Missing: portrait.Missing}
	for i, steps := range portrait.Findings {
		if steps != nil {
			page.OfFindings[i] = r.picture(figure.Finding(*steps))
		}
	}
	if portrait.Paths != nil {
		page.OfEvidence = append(page.OfEvidence, r.picture(figure.Paths(*portrait.Paths)))
	}
	if portrait.Ladder != nil {
		page.OfEvidence = append(page.OfEvidence, r.picture(figure.Ladder(*portrait.Ladder)))
	}
	return template.Must(template.New("report").Parse(source)).Execute(w, page)
}
