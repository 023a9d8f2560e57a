package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/pkg/render"
	"github.com/keelson/keelson/pkg/schema"
)

// version is set by the linker in a release.
var version string

// ownVersion falls back on what "go install" records: a tag, or a commit's pseudo-version.
func ownVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return version
}

func newVersion() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print keelson's version, and the newest Kubernetes and Flux that it knows",
		Example: `  keelson version

  # For a program to read
  keelson version -o json | jq -r .version`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			v := struct {
				Version    string `json:"version"`
				Go         string `json:"go"`
				Platform   string `json:"platform"`
				Kubernetes string `json:"kubernetes"`
				Flux       string `json:"flux"`
			}{ownVersion(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH, schema.Newest().String(), render.NewestFlux.String()}
			switch format {
			case "json":
				return json.NewEncoder(cmd.OutOrStdout()).Encode(v)
			case "text":
				_, err := fmt.Fprintf(cmd.OutOrStdout(), "keelson %s (%s, %s)\nknows Kubernetes up to %s and Flux up to %s\n", v.Version, v.Go, v.Platform, v.Kubernetes, v.Flux)
				return err
			}
			return fmt.Errorf("unknown output format %q: use text or json", format)
		},
	}
	cmd.Flags().StringVarP(&format, "output", "o", "text", "output format: text or json")
	return cmd
}
