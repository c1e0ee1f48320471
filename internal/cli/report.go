package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/catalog"
	"github.com/fluidlim/fluidlim/internal/shell"
	"github.com/fluidlim/fluidlim/internal/syntax"
	"github.com/fluidlim/fluidlim/internal/table"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/report"
	"github.com/fluidlim/fluidlim/scene"
	"github.com/fluidlim/fluidlim/stability"
)

// analyzeAndReport also writes the file of --report, if that was given. A bad path is refused before the work.
func (j *job) analyzeAndReport(ctx context.Context) (a fluidlim.Analysis, err error) {
	if !j.Flags().Changed("report") {
		return fluidlim.Analyze(ctx, j.problem, j.settings)
	}
	err = withFile("report", j.Flag("report").Value.String(), func(out *csvFile) (err error) {
		if a, err = fluidlim.Analyze(ctx, j.problem, j.settings); err != nil {
			return err
		}
		portrait := scene.Portrait{Missing: []string{"There are no pictures, since the budget ran out."}}
		if !a.Budget.Exhausted {
			stage, err := fluidlim.Stage(ctx, j.problem, j.settings)
			if err != nil {
				return err
			}
			if portrait, err = stage.Portrait(ctx, a.Result); err != nil {
				return err
			}
		}
		r := inWords(a, j.problem.Model.IsChain(), j.notes)
		r.Title, r.Command, r.Source = shorten(j.title, 120), j.commandLine(), j.source()
		return r.Write(out.file, portrait)
	})
	return a, err
}

// inWords arranges what analyze prints as a report, so that both say the same.
func inWords(a fluidlim.Analysis, own bool, notes []string) report.Report {
	r := report.Report{Ergodicity: a.Ergodicity, Reword: func(text string) string { return nameCoordinates(a.Parameters, text)[0] }}
	for _, row := range rowsOf(a, own, func(p *page) { describeAnalysis(p, a.Result) }) {
		switch row.Label {
		case "Verdict":
			if r.Verdict = capitalised(row.Lines[0]); a.Ergodicity != stability.NotErgodic && len(a.Findings) > 0 && a.Findings[0].Serious {
				r.Verdict += fmt.Sprintf(", but there is a serious finding (%s: %s)", a.Findings[0].Kind, a.Findings[0].Where)
			}
			r.Verdict += "."
		case "Because", "Health":
			r.Summary = append(r.Summary, row)
		case "Conditions":
			for _, c := range a.Fluid.Conditions {
				c.Evidence = r.Reword(c.Evidence)
				r.Conditions = append(r.Conditions, c)
			}
		case "Assumed":
			r.Assumed = row.Lines
		case "Serious", "Remote", "Unweighed": // every finding is given in full, below
		default:
			if !strings.HasPrefix(row.Label, " ") {
				r.Evidence = append(r.Evidence, row)
			}
		}
	}
	for _, f := range a.Findings {
		r.Findings = append(r.Findings, findingInWords(a, own, f))
	}
	r.Problem = rowsOf(a, own, func(p *page) {
		if p.rows("Parameters", model.ListNames(a.Parameters)); !own {
			p.rows("Sampler", a.Sampler)
		}
		p.row("Seed", "%d", a.Seed)
		if a.TrustedReason != nil {
			p.row("Black box", "trusted to radius %g: past that, %s", a.TrustedRadius, *a.TrustedReason)
		}
		p.rows("Notes", notes...)
	})
	return r
}

func findingInWords(a fluidlim.Analysis, own bool, f stability.Finding) report.Finding {
	return report.Finding{Kind: f.Kind, Gravity: gravity(a.Result, f), Where: f.Where, Details: rowsOf(a, own, func(p *page) {
		p.rows("Evidence", nameCoordinates(a.Parameters, f.Evidence)...)
		describeApproach(p, "The fit", f)
		p.rows("Remedy", f.Remedy)
	})}
}

// rowsOf returns what describe writes. A row with no label goes on from the one before.
func rowsOf(a fluidlim.Analysis, own bool, describe func(*page)) (rows []report.Row) {
	p := &page{own: own, parameters: a.Parameters}
	describe(p)
	for _, said := range p.said {
		if said[0] != "" || rows == nil {
			rows = append(rows, report.Row{Label: said[0]})
		}
		rows[len(rows)-1].Lines = append(rows[len(rows)-1].Lines, said[1])
	}
	return rows
}

// commandLine is the command as it could be typed again, less the flags that change no result.
func (j *job) commandLine() string {
	words, arguments := strings.Fields(j.CommandPath()), j.Flags().Args()
	dashed := slices.ContainsFunc(arguments, func(argument string) bool { return strings.HasPrefix(argument, "-") })
	if !dashed {
		words = append(words, arguments...)
	}
	j.Flags().Visit(func(f *pflag.Flag) {
		values := []string{f.Value.String()}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			// The further files of a fit are among the arguments already.
			if !slices.Contains([]string{"threads", "kernels", "json"}, f.Name) && !(f.Name == "fit" && slices.Contains(arguments, value)) {
				words = append(words, "--"+f.Name, value)
			}
		}
	})
	if dashed {
		words = slices.Concat(words, []string{"--"}, arguments)
	}
	return shell.Join(words...)
}

// source is the text of the model. It is empty for a black box, and for a program that cannot be read again, as from a pipe.
func (j *job) source() string {
	if models, _ := j.splitArguments(j.Flags().Args()); len(models) == 0 {
		return j.formula.LogPDF + j.formula.PDF
	} else if example, err := catalog.Find(models[0]); err == nil {
		return example.Program.Source + example.Formula.PDF
	}
	if info, err := os.Stat(j.program.Path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(j.program.Path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := table.ReadText(file, 4*syntax.MaxProgramLength)
	return text
}
