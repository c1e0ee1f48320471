package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/catalog"
	"github.com/fluidlim/fluidlim/figure"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/scene"
)

// talkFigures are those of Fort's talk, with the half-width of the window that shows each target.
var talkFigures = []struct {
	example string
	radius  float64
	kinds   []string
}{
	{"wedge", 4, []string{"levels", "field", "paths"}},
	{"gaussian-mixture", 6, []string{"field", "paths"}},
	{"weibull-mixture", 30, []string{"field", "paths"}},
}

var talkDrawers = map[string]func(context.Context, *scene.Stage, scene.Plane) (figure.Figure, error){
	"levels": drawLevels,
	"field":  drawField,
	"paths": func(ctx context.Context, stage *scene.Stage, plane scene.Plane) (figure.Figure, error) {
		return drawPaths(ctx, stage, plane, scene.Course{Radii: []float64{500, 2000, 10000}, Chains: 3, Thrifty: true})
	},
}

func talkPlot() *cobra.Command {
	var folder, format string
	var settings fluidlim.Settings
	var asJSON bool
	cmd := &cobra.Command{
		Use: "talk --out FOLDER", Short: "Draw every figure of Fort's talk on fluid limits", Example: "  fluidlim plot talk --out figures --format pdf", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !slices.Contains(figure.Formats(), format) {
				return fault.Inputf("--format takes svg, pdf or png, not %.20q", format)
			}
			if err := os.MkdirAll(folder, 0o777); err != nil {
				return fault.Inputf("--out: %w", err)
			}
			drawings, err := drawTalk(cmd.Context(), folder, format, settings)
			if err != nil {
				return err
			}
			return showFigures(cmd, asJSON, []string{"x1", "x2"}, drawings...)
		},
	}
	cmd.SetFlagErrorFunc(suggestFlag)
	cmd.Flags().StringVar(&folder, "out", "", "the `folder` for the figures, which is made if need be")
	cmd.Flags().StringVar(&format, "format", "svg", "svg, pdf or png")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	cmd.Flags().Uint64Var(&settings.Seed, "seed", 0, "fixes every random choice (default 0)")
	cmd.Flags().Var(&count[int]{&settings.Threads}, "threads", "the cores to use (default all)")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return cmd
}

func drawTalk(ctx context.Context, folder, format string, settings fluidlim.Settings) (drawings []drawing, err error) {
	for _, entry := range talkFigures {
		m, err := catalog.Model(entry.example, nil)
		if err != nil {
			return nil, err
		}
		stage, err := fluidlim.Stage(ctx, fluidlim.Problem{Model: m}, settings)
		if err != nil {
			return nil, err
		}
		plane, err := stage.Plane(ctx, scene.View{Radius: entry.radius})
		if err != nil {
			return nil, err
		}
		for _, kind := range entry.kinds {
			f, err := talkDrawers[kind](ctx, stage, plane)
			if err != nil {
				return nil, err
			}
			f.Caption = entry.example + ". " + f.Caption
			path := filepath.Join(folder, entry.example+"-"+kind+"."+format)
			if err := withFile("out", path, func(out *csvFile) error { return f.Write(out.file, format) }); err != nil {
				return nil, err
			}
			drawings = append(drawings, drawn(path, f))
		}
	}
	return drawings, nil
}
