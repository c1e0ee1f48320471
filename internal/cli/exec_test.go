//go:build unix

package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// tools has a command that succeeds where each is installed.
var tools = map[string][]string{
	"numpy": {"python3", "-c", "import numpy"},
	"pymc":  {"python3", "-c", "import importlib.util as u, sys; sys.exit(not u.find_spec('pymc'))"},
	"r":     {"Rscript", "--version"},
}

func installed(tool string) (bool, error) {
	err := exec.Command(tools[tool][0], tools[tool][1:]...).Run()
	if err != nil && os.Getenv("FLUIDLIM_REQUIRE_CLIENTS") != "" {
		return false, fmt.Errorf("%s is required: %w", tool, err)
	}
	return err == nil, nil
}

func TestExec(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/exec", Condition: installed, Setup: addManualsFiles,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"near": near},
	})
}

// addManualsFiles writes each program in the manual whose first line names its file.
func addManualsFiles(env *testscript.Env) error {
	env.Setenv("HOME", os.Getenv("HOME")) // PyTensor keeps what it has compiled there
	manual, err := os.ReadFile("../../docs/exec.md")
	for _, block := range regexp.MustCompile("(?s)```\\w+\n# (\\S+)\n(.*?)```").FindAllSubmatch(manual, -1) {
		if err == nil {
			err = os.WriteFile(filepath.Join(env.WorkDir, string(block[1])), block[2], 0o644)
		}
	}
	return err
}

// near FIELD TOLERANCE FILE compares the numbers of a field of the JSON on standard output with those in a file.
func near(ts *testscript.TestScript, _ bool, args []string) {
	numbers := func(file string) (list []float64) {
		var value any
		ts.Check(json.Unmarshal([]byte(ts.ReadFile(file)), &value))
		for key := range strings.SplitSeq(args[0], ".") {
			value = value.(map[string]any)[key]
		}
		for field := range strings.FieldsSeq(strings.Trim(fmt.Sprint(value), "[]")) {
			x, err := strconv.ParseFloat(field, 64)
			ts.Check(err)
			list = append(list, x)
		}
		return list
	}
	tolerance, err := strconv.ParseFloat(args[1], 64)
	ts.Check(err)
	got, want := numbers("stdout"), numbers(args[2])
	for i := range max(len(want), 1) {
		if len(got) != len(want) || !(math.Abs(got[i]-want[i]) <= tolerance) {
			ts.Fatalf("%s is %v, want %v", args[0], got, want)
		}
	}
}
