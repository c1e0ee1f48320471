package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// A csvFile is a table that appears whole or not at all. It is written beside
// its place, and renamed when complete. A nil csvFile takes rows and keeps none.
type csvFile struct {
	file   *os.File
	writer *csv.Writer
	path   string // where the file goes; empty for a pipe or a device, which is written directly
	record []string
}

// withTable runs work with the table of --out, or nil, and puts the table in place if work succeeds.
func (j *job) withTable(columns []string, work func(*csvFile) error) error {
	if !j.Flags().Changed("out") {
		return work(nil)
	}
	return withFile("out", j.Flag("out").Value.String(), func(f *csvFile) error { return errors.Join(f.writer.Write(columns), work(f)) })
}

// withFile runs work with the file at a flag's path, and puts that in place if work succeeds.
func withFile(flag, path string, work func(*csvFile) error) error {
	f, err := openCSV(path)
	if err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err // its path is the temporary one
		}
		return fault.Inputf("--%s: cannot write %q: %w", flag, path, err)
	}
	defer f.discard()
	f.writer = csv.NewWriter(f.file)
	if err := work(f); err != nil {
		return err
	}
	return f.commit()
}

// thenParameters returns the columns, followed by one for each parameter.
func (j *job) thenParameters(columns ...string) []string {
	parameters := j.problem.Model.Parameters()
	for i, column := range columns {
		if slices.Contains(parameters, column) {
			columns[i] = "." + column // no parameter starts with a dot
		}
	}
	return append(columns, parameters...)
}

func openCSV(path string) (*csvFile, error) {
	permissions := fs.FileMode(0o666)
	if existing, err := os.Stat(path); err == nil {
		if !existing.Mode().IsRegular() {
			file, err := os.OpenFile(path, os.O_WRONLY, 0)
			return &csvFile{file: file}, err
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return nil, err
		}
		permissions = existing.Mode().Perm()
	} else if path == "" || !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	temporary := filepath.Join(filepath.Dir(path), fmt.Sprintf(".fluidlim-%x.tmp", rand.Uint64()))
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	return &csvFile{file: file, path: path}, err
}

// write adds a row: a label, if it is not empty, and then numbers. NaN leaves a cell empty.
func (f *csvFile) write(label string, numbers ...float64) error {
	if f == nil {
		return nil
	}
	if f.record = f.record[:0]; label != "" {
		f.record = append(f.record, label)
	}
	for _, x := range numbers {
		switch {
		case math.IsNaN(x):
			f.record = append(f.record, "")
		case x == math.Trunc(x) && math.Abs(x) < 1e15:
			f.record = append(f.record, strconv.FormatInt(int64(x), 10))
		default:
			f.record = append(f.record, strconv.FormatFloat(x, 'g', -1, 64))
		}
	}
	return f.writer.Write(f.record)
}

// commit puts the finished file in its place.
func (f *csvFile) commit() error {
	if f.writer.Flush(); f.path == "" {
		return f.writer.Error()
	}
	if err := errors.Join(f.writer.Error(), f.file.Sync(), f.file.Close()); err != nil {
		return err
	}
	return os.Rename(f.file.Name(), f.path)
}

// discard removes what commit has not put in place.
func (f *csvFile) discard() {
	if f.file.Close(); f.path != "" {
		os.Remove(f.file.Name())
	}
}
