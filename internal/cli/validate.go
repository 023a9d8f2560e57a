package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/schema/catalog"
	"github.com/keelson/keelson/pkg/validate/batch"
)

type validateFlags struct {
	version                            string
	crds, locations                    []string
	skip, reject, skipPath, rejectPath []string
	ignoreMissing                      bool
}

func newValidate() *cobra.Command {
	output := reportFlags{takesFiles: true}
	var flags validateFlags
	cmd := &cobra.Command{
		Use:   "validate [PATH|-]...",
		Short: "Tell whether the API server would take these manifests",
		Long: `Validate checks YAML and JSON manifests with the API server's own code, offline.

It reads the files that it is given, the .yaml, .yml and .json files below folders,
and standard input for - or no path. Custom resources are checked against CRDs
from the input, from --crds, or built in (Flux), else against --schema-location.`,
		Example: `  keelson validate deploy/
  helm template web ./chart | keelson validate --kubernetes-version 1.34
  keelson validate --crds crds/ --skip Secret --skip-path 'values\.yaml$' .
  keelson validate --schema-location 'schemas/{{.Group}}/{{.Kind}}_{{.Version}}.json' apps/
  keelson validate -o sarif deploy/ > keelson.sarif`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			return output.run(cmd, func() (finding.Report, error) { return flags.run(cmd, paths) })
		},
	}
	output.register(cmd)
	f := cmd.Flags()
	f.StringVar(&flags.version, "kubernetes-version", "", "the `minor` to validate for, such as 1.34 (default: the newest known)")
	f.StringArrayVar(&flags.crds, "crds", nil, "`path` of a file or folder with CRDs (repeatable)")
	f.StringArrayVar(&flags.locations, "schema-location", nil, "folder, URL or `template` of JSON Schemas for kinds that have no CRD (repeatable)")
	f.BoolVar(&flags.ignoreMissing, "ignore-missing-schemas", false, "count a kind with no schema as unchecked, not as an error")
	f.StringSliceVar(&flags.skip, "skip", nil, "`kinds` to leave out: Kind, group, group/Kind or apiVersion/Kind; * matches any text")
	f.StringSliceVar(&flags.reject, "reject", nil, "`kinds` that are an error, in the same forms")
	f.StringArrayVar(&flags.skipPath, "skip-path", nil, "leave out files whose path matches this `regexp` (repeatable)")
	f.StringArrayVar(&flags.rejectPath, "reject-path", nil, "files whose path matches this `regexp` are an error (repeatable)")
	return cmd
}

func (f *validateFlags) run(cmd *cobra.Command, paths []string) (finding.Report, error) {
	options, err := f.options()
	if err != nil {
		return finding.Report{}, err
	}
	inputs, err := validateInputs(cmd, paths)
	if err != nil {
		return finding.Report{}, err
	}
	checker, err := batch.New(options)
	if err != nil {
		return finding.Report{}, err
	}
	result, err := checker.Run(cmd.Context(), inputs...)
	if err == nil && result.Objects == 0 && len(result.Outcomes) == 0 {
		err = errors.New("found no objects to validate; in a folder, only .yaml, .yml and .json files are read")
	}
	return result.Report(), err
}

func (f *validateFlags) options() (o batch.Options, err error) {
	o = batch.Options{
		Locations: append([]string{batch.Default}, f.locations...), Catalog: catalog.Cached(f.version, true),
		IgnoreMissingSchemas: f.ignoreMissing, Skip: f.skip, Reject: f.reject,
	}
	if f.version != "" {
		if o.Minor, err = schema.ParseMinor(f.version); err != nil {
			return o, err
		}
	}
	for _, location := range f.locations {
		// A misspelt folder would otherwise look like one that lacks the schemas.
		if location != batch.Default && !strings.Contains(location, "://") && !strings.Contains(location, "{{") {
			if _, err := os.Stat(location); err != nil {
				return o, fmt.Errorf("--schema-location: %w", err)
			}
		}
	}
	if o.SkipPaths, err = batch.Patterns(f.skipPath); err != nil {
		return o, fmt.Errorf("--skip-path: %w", err)
	}
	if o.RejectPaths, err = batch.Patterns(f.rejectPath); err != nil {
		return o, fmt.Errorf("--reject-path: %w", err)
	}
	if o.CRDs, err = schema.LoadCRDs(f.crds...); err != nil {
		return o, fmt.Errorf("--crds: %w", err)
	}
	return o, nil
}

func validateInputs(cmd *cobra.Command, paths []string) ([]batch.Input, error) {
	if len(paths) == 0 {
		if terminal.Is(cmd.InOrStdin()) {
			return nil, errors.New("name a file or folder, or pipe manifests in\nRun 'keelson validate --help' for usage")
		}
		paths = []string{"-"}
	}
	inputs := make([]batch.Input, len(paths))
	for i, path := range paths {
		if path == "-" {
			inputs[i] = batch.Input{Path: report.Stdin, Reader: cmd.InOrStdin()}
		} else if _, err := os.Stat(path); err != nil {
			return nil, err
		} else {
			inputs[i].Path = path
		}
	}
	return inputs, nil
}
