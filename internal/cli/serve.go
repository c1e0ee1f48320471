package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/web"
)

func serveCommand() *cobra.Command {
	const longest = 24 * 60 * 60
	server, seconds, port := &web.Server{Words: inWords}, 60.0, 7315
	cmd := &cobra.Command{
		Use: "serve", Short: "Explore a model on a page in your browser, from this machine only", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if seconds > longest {
				return fault.Inputf("--timeout is at most %d seconds, not %g", longest, seconds)
			}
			server.Timeout = time.Duration(seconds * float64(time.Second))
			listener, err := web.Listen(port)
			if err != nil {
				return fault.Inputf("%w; choose another with --port, or 0 for any free one", err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Open http://%s/ in a browser. Ctrl-C stops.\n", listener.Addr())
			return server.Serve(cmd.Context(), listener)
		},
	}
	cmd.SetFlagErrorFunc(suggestFlag)
	cmd.Flags().IntVar(&port, "port", port, "the `number` of the port on 127.0.0.1; 0 takes any free one")
	cmd.Flags().Var(&positive{&seconds}, "timeout", "the seconds that one request may take")
	cmd.Flags().Var(&count[int]{&server.Threads}, "threads", "the cores to use (default all)")
	return cmd
}
