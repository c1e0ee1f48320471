// Package data reads the data of a Stan program from JSON, R dumps and tables, and the sampler's
// settings from CmdStan's output.
package data

import (
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/table"
)

// The limits of one file.
const (
	MaxBytes  = 256 << 20
	MaxValues = table.MaxCells
	MaxDepth  = 64
)

// A File holds variables by name, or a table. Faults within a variable are reported only if it is wanted.
type File struct {
	name   string
	arrays []*array
	sheet  *table.Sheet
}

// A Declaration is a variable of the data block.
type Declaration struct {
	Name    string
	Integer bool
	// Sizes has an entry for each dimension: the identifier if that size is a plain name,
	// its digits if it is a literal, and otherwise "".
	Sizes []string
}

// A Variable is a value of the declared rank. If it has no elements, the sizes that neither the
// file nor the other data tell are 0.
type Variable struct {
	Dims   []int
	Values []float64 // the last index runs fastest
	// Place names element i in the user's terms, or the whole variable if there is no such element.
	// It is for messages, and may take time in proportion to the file.
	Place func(i int) string
}

var dumpStart = regexp.MustCompile("^(\\s*#.*\n)*\\s*(([\\w.]+|[\"'`].*[\"'`])\\s*<-|(structure\\()?list\\()")

// Read reads Stan's JSON, an R dump or a table. The extension of name decides which, or else the content.
func Read(name string, r io.Reader) (*File, error) {
	text, err := table.ReadText(r, MaxBytes)
	if err != nil {
		return nil, fault.Inputf("%s: %w", name, err)
	}
	start := strings.TrimSpace(text)
	start = start[:min(len(start), 1<<14)]
	extension := strings.ToLower(filepath.Ext(name))
	isTable := extension == ".csv" || extension == ".tsv"
	f, s := &File{name: name}, &source{name: name, text: text}
	switch {
	case start == "":
		err = fault.Inputf("%s: the file is empty", name)
	case extension == ".json" || !isTable && start[0] == '{':
		f.arrays, err = readJSON(s)
	case extension == ".r" || extension == ".rdump" || !isTable && dumpStart.MatchString(start):
		f.arrays, err = readDump(s)
	default:
		if f.sheet, err = table.NewSheet(text); err != nil {
			err = fault.Inputf("%s: %w", name, err)
		}
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Names returns the file's variables or headings, in order.
func (f *File) Names() (names []string) {
	if f.sheet != nil {
		names = slices.Clone(f.sheet.Table(func(string) bool { return false }).Headings)
	}
	for _, a := range f.arrays {
		names = append(names, a.name)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
