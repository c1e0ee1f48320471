package model

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
)

// posteriors returns the programs and data of the copy of stan-dev/posteriordb that POSTERIORDB names.
func posteriors(b *testing.B) map[string]Stan {
	root := filepath.Join(os.Getenv("POSTERIORDB"), "posterior_database")
	files, _ := filepath.Glob(filepath.Join(root, "posteriors", "*.json"))
	if files == nil {
		b.Skip("set POSTERIORDB to a copy of stan-dev/posteriordb")
	}
	all, folder := map[string]Stan{}, b.TempDir()
	for _, file := range files {
		var entry struct {
			Name  string
			Model string `json:"model_name"`
			Data  string `json:"data_name"`
		}
		text, err := os.ReadFile(file)
		if err == nil {
			err = json.Unmarshal(text, &entry)
		}
		if err != nil {
			b.Fatal(err)
		}
		data := filepath.Join(folder, entry.Data+".json")
		if err := unzip(filepath.Join(root, "data", "data", entry.Data+".json.zip"), data); err != nil {
			b.Logf("%s: %v", entry.Name, err)
		}
		all[entry.Name] = Stan{Path: filepath.Join(root, "models", "stan", entry.Model+".stan"), Data: []string{data}}
	}
	return all
}

func unzip(archive, to string) error {
	reader, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer reader.Close()
	member, err := reader.File[slices.IndexFunc(reader.File, func(f *zip.File) bool { return strings.HasSuffix(f.Name, ".json") })].Open()
	if err != nil {
		return err
	}
	text, err := io.ReadAll(member)
	if err != nil {
		return err
	}
	return os.WriteFile(to, text, 0o600)
}

// firstGradient goes from the files to a finite gradient. Like Stan, it tries random starts until one has density.
func firstGradient(s Stan) error {
	m, err := s.Compile()
	if err != nil {
		return err
	}
	random, at := rand.New(rand.NewPCG(1, 2)), make([]float64, m.Dim())
	for range 100 {
		for i := range at {
			at[i] = 2*random.Float64() - 1
		}
		value, gradient := m.LogDensity(NewPoint(at...))
		if total := value + floats.Norm(gradient, 1); total-total == 0 {
			return nil
		}
	}
	return errors.New("no start has a finite log density and gradient")
}

// BenchmarkPosteriordb takes the best of three for each posterior. With -v it lists the slow ones, and those that fail.
func BenchmarkPosteriordb(b *testing.B) {
	all := posteriors(b)
	var times []float64
	for b.Loop() {
		times = nil
		for name, s := range all {
			best := math.Inf(1)
			for try := 0; try < 3 && (try == 0 || best < 1000); try++ {
				start := time.Now()
				if err := firstGradient(s); err != nil {
					b.Logf("%s: %v", name, err)
					break
				}
				best = min(best, 1000*time.Since(start).Seconds())
			}
			if times = append(times, best); best > 70 && !math.IsInf(best, 1) {
				b.Logf("%s: %.0f ms", name, best)
			}
		}
	}
	slices.Sort(times)
	share := func(limit float64) float64 {
		below, _ := slices.BinarySearch(times, limit)
		return 100 * float64(below) / float64(len(times))
	}
	b.ReportMetric(share(math.MaxFloat64), "%finite")
	b.ReportMetric(share(100), "%under-100-ms")
	b.ReportMetric(times[len(times)/2], "median-ms")
}
