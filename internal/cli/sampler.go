package cli

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/table"
	"github.com/fluidlim/fluidlim/sampler"
)

// samplerFlags hold the text of the flags that are not settings as they stand.
type samplerFlags struct {
	scale, weights string
	fits           []string
}

func (j *job) addSamplerFlags() {
	flags, s := j.Flags(), &j.problem.Sampler
	flags.StringVar(&s.Name, "sampler", "", "the sampler's `name`: "+strings.Join(sampler.Names(), ", ")+" (default rwm, and for a Stan program nuts with --scale auto)")
	flags.StringVar(&j.scale, "scale", "", "the step size: one `number`, one for each coordinate, or auto for a warm-up (default 1)")
	flags.String("cov", "", "a `file` with the proposal's covariance matrix")
	flags.StringArrayVar(&j.fits, "fit", nil, "take the sampler, its step size and its metric from this output `file` of CmdStan; repeat it for the draws of more chains")
	flags.StringVar(&s.Proposal, "proposal", "", "the `law` of rwm's noise: normal (the default), uniform or student-t")
	flags.Var(&positive{&s.DF}, "df", "the degrees of freedom of student-t")
	flags.StringVar(&j.weights, "weights", "", "mwg's `odds` for each coordinate (default even)")
	flags.Var(&positive{&s.Cap}, "cap", fmt.Sprintf("the largest norm of malta's gradient (default %d)", sampler.DefaultCap))
	flags.Var(&count[int]{&s.Leapfrogs}, "leapfrog", fmt.Sprintf("the steps in hmc's trajectory (default %d)", sampler.DefaultLeapfrogs))
	flags.Var(&count[int]{&s.MaxDepth}, "max-depth", fmt.Sprintf("how often nuts may double its trajectory (default %d)", sampler.DefaultMaxDepth))
	j.complete("sampler", sampler.Names())
	j.complete("proposal", sampler.Proposals())
	j.complete("scale", []string{"auto"})
}

// loadSampler completes the sampler's settings, once the model is known.
func (j *job) loadSampler() (err error) {
	s, given := &j.problem.Sampler, j.Flags().Changed
	if given("fit") {
		return j.loadFits()
	}
	if s.AutoScale = j.scale == "auto"; given("scale") && !s.AutoScale {
		if s.Scale, err = numbers(j.scale, "--scale takes positive numbers or auto"); err != nil {
			return err
		}
	}
	if given("weights") {
		if s.Weights, err = numbers(j.weights, "--weights takes positive numbers"); err != nil {
			return err
		}
	}
	return j.readFlagFile("cov", func(file io.Reader) (err error) {
		s.Covariance, err = table.ReadSquare(file, j.problem.Model.Parameters())
		return err
	})
}

func numbers(list, expectation string) (values []float64, err error) {
	for field := range strings.SplitSeq(list, ",") {
		x, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil {
			return nil, fault.Inputf("%s, not %.40q", expectation, field)
		}
		values = append(values, x)
	}
	return values, nil
}

// readFlagFile reads the file that a flag names, if the flag was given.
func (j *job) readFlagFile(flag string, read func(io.Reader) error) error {
	if !j.Flags().Changed(flag) {
		return nil
	}
	return readFile(flag, j.Flag(flag).Value.String(), read)
}

func readFile(flag, path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return fault.Inputf("--%s: %w", flag, err)
	}
	defer file.Close()
	if err := read(file); err != nil {
		return fault.Inputf("--%s %s: %w", flag, path, err)
	}
	return nil
}
