package web

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/fluidlim/fluidlim/catalog"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/shell"
	"github.com/fluidlim/fluidlim/internal/syntax"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

// A problem is the page's fields that say which chain is meant, as they were typed.
type problem struct {
	// Kind is example, logpdf, pdf or stan.
	Kind    string `json:"kind"`
	Example string `json:"example"`
	Formula string `json:"formula"`
	Program string `json:"program"`
	Data    string `json:"data"`
	// The names of the files that were loaded are only labels.
	ProgramName string `json:"programName"`
	DataName    string `json:"dataName"`
	// Set holds name=value, with semicolons between.
	Set     string `json:"set"`
	Sampler string `json:"sampler"`
	Scale   string `json:"scale"`
	Plane   string `json:"plane"`
}

func (p problem) programName() string { return cmp.Or(p.ProgramName, "model.stan") }
func (p problem) dataName() string    { return cmp.Or(p.DataName, "data.txt") }
func (p problem) hasData() bool       { return strings.TrimSpace(p.Data) != "" }

func (p problem) bindings() (list []string) {
	for binding := range strings.SplitSeq(p.Set, ";") {
		if binding = strings.TrimSpace(binding); binding != "" {
			list = append(list, binding)
		}
	}
	return list
}

// compile hears what was skipped in the data.
func (p problem) compile(note func(string)) (*model.Model, error) {
	set := map[string]string{}
	for _, binding := range p.bindings() {
		name, value, ok := strings.Cut(binding, "=")
		name = strings.TrimSpace(name)
		if _, repeated := set[name]; !ok || repeated {
			return nil, fault.Inputf("write each constant once, as in a=4; alpha=0.5, not %.60q", binding)
		}
		set[name] = value
	}
	switch p.Kind {
	case "example":
		return catalog.Model(p.Example, set)
	case "logpdf", "pdf":
		if strings.TrimSpace(p.Formula) == "" {
			return nil, fault.Inputf("type a formula, such as -(x^2 + 4*y^2)/2")
		} else if p.Kind == "pdf" {
			return model.Formula{PDF: p.Formula, Set: set}.Compile()
		}
		return model.Formula{LogPDF: p.Formula, Set: set}.Compile()
	case "stan":
		if strings.TrimSpace(p.Program) == "" { // without a source, its name would be taken for a path
			return nil, fault.Inputf("type or load a Stan program")
		}
		program := model.Stan{Path: p.programName(), Source: p.Program, Set: set, Note: note}
		if p.hasData() {
			program.Given = []model.Text{{Name: p.dataName(), Content: p.Data}}
		}
		return program.Compile()
	}
	return nil, fault.Inputf("a model is an example, logpdf, pdf or stan, not %.20q", p.Kind)
}

func (p problem) sampler() (sampler.Settings, error) {
	scale := strings.TrimSpace(p.Scale)
	s := sampler.Settings{Name: p.Sampler, AutoScale: scale == "auto"}
	if scale == "" || s.AutoScale {
		return s, nil
	}
	for field := range strings.SplitSeq(scale, ",") {
		size, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil {
			return s, fault.Inputf("the scale is a number, one for each coordinate, or auto, not %.40q", scale)
		}
		s.Scale = append(s.Scale, size)
	}
	return s, nil
}

// described returns a name for the model, its text, and the command that analyzes it.
func (p problem) described() (title, source, command string) {
	words := []string{"fluidlim", "analyze"}
	switch p.Kind {
	case "example":
		example, _ := catalog.Find(p.Example) // it has been compiled
		title, source, words = p.Example, example.Program.Source+example.Formula.PDF, append(words, p.Example)
	case "stan":
		title, source, words = p.programName(), p.Program, append(words, "./"+p.programName())
		if p.hasData() {
			words = append(words, "--data", p.dataName())
		}
	default:
		title, source, words = p.Formula, p.Formula, append(words, "--"+p.Kind, p.Formula)
	}
	for _, binding := range p.bindings() {
		words = append(words, "--set", binding)
	}
	if p.Sampler != "" {
		words = append(words, "--sampler", p.Sampler)
	}
	if scale := strings.TrimSpace(p.Scale); scale != "" {
		words = append(words, "--scale", scale)
	}
	return title, source, shell.Join(append(words, "--report", "report.html")...)
}

// A failure is the answer to a request that has no other.
type failure struct {
	Error string `json:"error"`
	// Field is formula or program, if the fault has a place there. Offset counts as JavaScript does, in UTF-16.
	Field  string `json:"field,omitempty"`
	Offset int    `json:"offset"`
}

func (p problem) explain(err error) failure {
	if e, ok := errors.AsType[*syntax.Error](err); ok {
		offset := len(utf16.Encode([]rune(e.Source[:e.Offset])))
		if p.Kind == "stan" && e.Source == p.Program {
			return failure{e.Message, "program", offset}
		} else if p.Kind != "example" && e.Source == p.Formula {
			return failure{e.Message, "formula", offset}
		}
	}
	return failure{Error: err.Error()}
}
