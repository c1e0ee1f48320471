package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/figure"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/scene"
)

func plotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plot KIND [MODEL] --out FILE",
		Short: "Draw level curves, fields, paths, ladders, burn-in and total variation, as SVG, PDF or PNG",
		Args:  cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			var kinds []string
			for _, kind := range cmd.Commands() {
				kinds = append(kinds, kind.Name())
			}
			if len(args) == 0 {
				return fault.Inputf("give a kind of figure: %s", strings.Join(kinds, ", "))
			}
			return fault.Inputf("the kinds of figure are %s, not %.40q%s", strings.Join(kinds, ", "), args[0], fault.Suggest(args[0], kinds))
		},
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}, // a mistyped kind is the fault to name
	}
	cmd.AddCommand(levelsPlot(), fieldPlot(), pathsPlot(), ladderPlot(), burninPlot(), tvPlot(), talkPlot())
	return cmd
}

// newPlot returns the job of one kind of figure.
func newPlot(kind, short, example string, draw func(context.Context, *job) (figure.Figure, error)) *job {
	var path, title string
	j := newJob(&cobra.Command{Use: kind + " [MODEL] --out FILE", Short: short, Example: example}, func(ctx context.Context, j *job) error {
		format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
		if !slices.Contains(figure.Formats(), format) {
			return fault.Inputf("--out must end in .svg, .pdf or .png, and is %.60q", path)
		}
		var f figure.Figure
		err := withFile("out", path, func(out *csvFile) (err error) {
			if f, err = draw(ctx, j); err != nil {
				return err
			}
			f.Title = figure.Text(title)
			f.Caption = shorten(j.title, 200) + ". " + nameCoordinates(j.problem.Model.Parameters(), f.Caption)[0]
			return f.Write(out.file, format)
		})
		if j.progress.clear(); err != nil {
			return err
		}
		return showFigures(j.Command, j.json, j.problem.Model.Parameters(), drawn(path, f))
	})
	j.Flags().StringVar(&path, "out", "", "write the figure to this `file`, which ends in .svg, .pdf or .png")
	j.Flags().StringVar(&title, "title", "", "a line of `text` above the figure")
	cobra.CheckErr(j.MarkFlagRequired("out"))
	return j
}

// A drawing is a figure that has been written.
type drawing struct {
	File    string   `json:"file"`
	Caption string   `json:"caption"`
	Notes   []string `json:"notes"`
}

func drawn(path string, f figure.Figure) drawing {
	d := drawing{path, f.Caption, []string{}}
	for _, note := range f.Notes {
		d.Notes = append(d.Notes, note.String())
	}
	return d
}

func showFigures(cmd *cobra.Command, asJSON bool, parameters []string, drawings ...drawing) error {
	return show(cmd.OutOrStdout(), asJSON, map[string]any{"schema": fluidlim.Schema, "parameters": parameters, "figures": drawings}, func(p *page) {
		for _, d := range drawings {
			if p.row("Wrote", "%s", figure.Text(d.File)); len(drawings) == 1 {
				p.rows("Shows", append([]string{figure.Text(d.Caption).String()}, d.Notes...)...)
			}
		}
	})
}

func (j *job) addPlaneFlag() {
	j.Flags().String("plane", "", "the two `names` of the axes, as in mu,tau (default: the plane through the worst finding)")
}

// view returns the stage and the plane of a figure. Above two dimensions, it takes an analysis to choose one.
func (j *job) view(ctx context.Context, radius float64) (*scene.Stage, scene.Plane, error) {
	view := scene.View{Radius: radius}
	if j.Flags().Changed("plane") {
		view.Names = scene.SplitNames(j.Flag("plane").Value.String())
		if _, err := scene.Axes(j.problem.Model, view.Names); err != nil {
			return nil, scene.Plane{}, fmt.Errorf("--plane: %w", err)
		}
	} else if j.problem.Model.Dim() > 2 {
		analysis, err := fluidlim.Analyze(ctx, j.problem, j.settings)
		if err != nil {
			return nil, scene.Plane{}, err
		}
		view.Finding = scene.Worst(analysis.Findings)
	}
	stage, err := fluidlim.Stage(ctx, j.problem, j.settings)
	if err != nil {
		return nil, scene.Plane{}, err
	}
	plane, err := stage.Plane(ctx, view)
	return stage, plane, err
}

// windowPlot returns a figure of a window of the plane.
func windowPlot(kind, short, example string, draw func(context.Context, *scene.Stage, scene.Plane) (figure.Figure, error)) *cobra.Command {
	var radius float64
	j := newPlot(kind, short, example, func(ctx context.Context, j *job) (figure.Figure, error) {
		stage, plane, err := j.view(ctx, radius)
		if err != nil {
			return figure.Figure{}, err
		}
		return draw(ctx, stage, plane)
	})
	j.addPlaneFlag()
	j.Flags().Var(&positive{&radius}, "radius", "show the square of this half-width about the origin (default: the bulk of the target)")
	return j.withSharedFlags()
}

func levelsPlot() *cobra.Command {
	return windowPlot("levels", "Draw the level curves of the target", "  fluidlim plot levels wedge --out levels.svg", drawLevels)
}

func fieldPlot() *cobra.Command {
	return windowPlot("field", "Draw the gradient, the mean step and its limit, with the singular cones", "  fluidlim plot field gaussian-mixture --out field.pdf", drawField)
}

func drawLevels(ctx context.Context, stage *scene.Stage, plane scene.Plane) (figure.Figure, error) {
	return figure.Of(figure.Levels)(stage.Levels(ctx, plane))
}

func drawField(ctx context.Context, stage *scene.Stage, plane scene.Plane) (figure.Figure, error) {
	return figure.Of(figure.Field)(stage.Fields(ctx, plane))
}

func drawPaths(ctx context.Context, stage *scene.Stage, plane scene.Plane, course scene.Course) (figure.Figure, error) {
	return figure.Of(figure.Paths)(stage.Paths(ctx, plane, course))
}

func pathsPlot() *cobra.Command {
	var course scene.Course
	var from []string
	var radii string
	j := newPlot("paths", "Draw rescaled chains over the flow of the ODE", `  fluidlim plot paths weibull-mixture --out paths.png
  fluidlim plot paths gaussian-mixture --from 1,1 --radius 200,5000 --chains 12 --out branches.svg`, func(ctx context.Context, j *job) (f figure.Figure, err error) {
		for _, text := range from {
			start, err := j.problem.Model.ParsePoint(text)
			if err != nil {
				return f, fmt.Errorf("--from: %w", err)
			}
			course.Starts = append(course.Starts, start.Float64s())
		}
		if course.Odds = len(from) == 1; j.Flags().Changed("radius") {
			if course.Radii, err = numbers(radii, "--radius takes positive numbers"); err != nil {
				return f, err
			}
		}
		if err := course.Check(j.problem.Model.Dim()); err != nil {
			return f, err
		}
		stage, plane, err := j.view(ctx, 0)
		if err != nil {
			return f, err
		}
		return drawPaths(ctx, stage, plane, course)
	})
	j.addPlaneFlag()
	j.Flags().StringArrayVar(&from, "from", nil, "start at r times this `point`; may be repeated (default: round the unit circle)")
	j.Flags().StringVar(&radii, "radius", "", "the `radii` r, with a panel for each (default: 100, 1000 and 10000 steps, or what takes about a second)")
	j.Flags().Var(&count[int]{&course.Chains}, "chains", "the chains from each start (default 3, or 1 with no fluid limit)")
	j.Flags().Var(&positive{&course.Time}, "time", "how long to run, on the fluid scale (default: until the limits end)")
	return j.withSharedFlags()
}

func ladderPlot() *cobra.Command {
	return newPlot("ladder", "Draw the halving time against the radius, with the fitted beta", "  fluidlim plot ladder weibull-mixture --out ladder.svg",
		func(ctx context.Context, j *job) (f figure.Figure, err error) {
			analysis, err := fluidlim.Analyze(ctx, j.problem, j.settings)
			if err != nil {
				return f, err
			}
			stage, err := fluidlim.Stage(ctx, j.problem, j.settings)
			if err != nil {
				return f, err
			}
			return figure.Of(figure.Ladder)(stage.Ladder(ctx, analysis.Result))
		}).withSharedFlags()
}
