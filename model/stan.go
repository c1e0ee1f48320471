package model

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fluidlim/fluidlim/internal/data"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/stan"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

// A Stan is a Stan program with its data. It describes a target or, if it has
// no model and draws NAME_next for each parameter, a chain of the user's own.
type Stan struct {
	// Path is the program's file. If Source is given, Path only names it, and no program or #include is read from disk.
	Path, Source string
	// IncludePaths are searched for an #include that is not beside the file that asks for it.
	IncludePaths []string
	// Data lists files in Stan's JSON, R dumps, or tables.
	Data []string
	// Given holds more such files, whose text is already at hand.
	Given []Text
	// Set gives data values as constant expressions, in place of any in the files. "1,2,3" is a vector.
	Set map[string]string
	// Note, if given, hears what was skipped in the data.
	Note func(string)
}

// A Text is the content of a data file. Its name tells its format, and is never opened.
type Text struct{ Name, Content string }

// Compile returns the model that s describes.
func (s Stan) Compile() (*Model, error) {
	program, err := s.parse()
	if err != nil {
		return nil, err
	}
	given := stan.Data{Set: maps.Clone(s.Set)}
	for _, path := range s.Data {
		file, err := readFile(path, func(r io.Reader) (*data.File, error) { return data.Read(path, r) })
		if err != nil {
			return nil, err
		}
		given.Files = append(given.Files, file)
	}
	for _, text := range s.Given {
		file, err := data.Read(text.Name, strings.NewReader(text.Content))
		if err != nil {
			return nil, err
		}
		given.Files = append(given.Files, file)
	}
	compiled, err := stan.Compile(graph.New(), program, given)
	if err != nil {
		return nil, err
	}
	for i := 0; s.Note != nil && i < len(compiled.Notes); i++ {
		s.Note(compiled.Notes[i])
	}
	if compiled.Step != nil { // its coordinates are its parameters, so a named point needs no transform
		return newChain(compiled.Coordinates, compiled.Step), nil
	}
	m := newModel(compiled.Coordinates, compiled.Position, graph.ToLogSpace(compiled.LogDensity))
	m.fromStan, m.variables, m.written = true, compiled.Parameters, compiled.Written
	m.transformed = compiled.Transformed
	return m, nil
}

func (s Stan) parse() (*syntax.Program, error) {
	if s.Source != "" {
		return syntax.ParseProgram(cmp.Or(s.Path, "the program"), s.Source, nil)
	}
	text, err := readFile(s.Path, readProgram)
	if err != nil {
		return nil, err
	}
	return syntax.ParseProgram(filepath.Clean(s.Path), text, s.include)
}

func (s Stan) include(name, from string) (path, text string, err error) {
	for _, folder := range append([]string{filepath.Dir(from), filepath.Dir(s.Path)}, s.IncludePaths...) {
		path = filepath.Join(folder, name) // as in rstan's packages, /name is within the folder too
		if text, err = readFile(path, readProgram); !errors.Is(err, fs.ErrNotExist) {
			return path, text, err
		}
	}
	return "", "", errors.New("there is no such file beside the program, or in a folder given with --include")
}

func readFile[T any](path string, read func(io.Reader) (T, error)) (result T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return result, fault.Inputf("%w", err)
	}
	defer file.Close()
	if result, err = read(file); err != nil && !errors.Is(err, fault.ErrInput) {
		err = fault.Inputf("%w", err)
	}
	return result, err
}

// readProgram stops just past the limit, which the parser then reports.
func readProgram(r io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())), syntax.MaxProgramLength+1))
	return string(text), err
}
