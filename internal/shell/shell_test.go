package shell

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAShellReadsTheSameWords(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	words := []string{"a=1", "", "x'*y", "$HOME `echo a` $(echo b)", "two\nlines", `back\slash "quote"`, "~", "*", "-x^2", "#", "a;b&c|d>e", "τ"}
	output, err := exec.Command("sh", "-c", Join(append([]string{"printf", `%s\0`}, words...)...)).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(output) != want {
		t.Errorf("%q, %v; want %q", output, err, want)
	}
}
