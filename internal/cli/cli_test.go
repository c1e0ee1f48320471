package cli

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"fluidlim": func() { os.Exit(Main()) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		// status N ARGS runs fluidlim and expects that exit status.
		"status": func(ts *testscript.TestScript, _ bool, args []string) {
			status := 0
			if exit, ok := ts.Exec("fluidlim", args[1:]...).(*exec.ExitError); ok {
				status = exit.ExitCode()
			}
			if strconv.Itoa(status) != args[0] || strings.Contains(ts.ReadFile("stderr"), "goroutine ") {
				ts.Fatalf("exit status %d, want %s", status, args[0])
			}
		},
	}})
}

func TestAnInterruptLeavesTheOldFile(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "paths.csv")
	if err := os.WriteFile(path, []byte("old"), 0o644); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	var stdout, stderr strings.Builder
	status := run(ctx, strings.Fields("simulate wedge --steps 1000 --chains 1e8 --out "+path), &stdout, &stderr)
	text, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(folder); status != exitFailure || stdout.Len() > 0 || stderr.String() != "fluidlim: interrupted\n" || string(text) != "old" || len(files) != 1 {
		t.Errorf("status %d, message %q, file %.20q, folder %v", status, stderr.String(), text, files)
	}
}

// Each command line in the help and in the manual runs, and the README's output is the real one.
func TestDocumentedCommandsRun(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	var manual strings.Builder
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		manual.Write(text)
	}
	for _, command := range []string{"help", "help analyze", "help logp", "help drift", "help flow", "help simulate", "help examples"} {
		run(t.Context(), strings.Fields(command), &manual, &manual)
	}
	t.Chdir(t.TempDir())
	lines := regexp.MustCompile(`(?m)^ *(?:fluidlim|go run \./cmd/fluidlim) ([a-z][^[>\n][^>\n]*)$`).FindAllStringSubmatch(manual.String(), -1)
	if len(lines) < 15 {
		t.Fatalf("found only %d commands", len(lines))
	}
	placeholder := regexp.MustCompile(` \[(MODEL|NAME)\]|model\.(stan|py)|\.$`) // usage, a user's own file, or prose
	for _, line := range lines {
		if placeholder.MatchString(line[1]) {
			continue
		}
		args := regexp.MustCompile(`(?:[^ ']|'[^']*')+`).FindAllString(line[1], -1)
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "'", "")
		}
		var output strings.Builder
		if status := run(t.Context(), args, &output, &output); status != exitAnswer {
			t.Errorf("fluidlim %s: status %d\n%s", line[1], status, &output)
		}
		if line[1] == "analyze weibull-mixture" && !strings.Contains(manual.String(), output.String()) {
			t.Errorf("the README should show\n%s", &output)
		}
	}
}
