package dropin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/validate/batch"
)

const exitBadFlags = 255

type kubevalFlags struct {
	options                                            batch.Options
	directories, ignored, ignoredAlias, additional     []string
	filename, location, namespace, output              string
	openshift, exitOnError, quiet, forceColor, version bool
}

func (k *kubevalFlags) flagSet(p Process) *pflag.FlagSet {
	o := &k.options
	f := pflag.NewFlagSet(p.Name, pflag.ContinueOnError)
	f.Usage = func() {
		fmt.Fprintf(p.Stdout, "Usage: %[1]s [flags] FILE...\n%[2]sExample: %[1]s --strict -v 1.34.0 -d deploy/\n", p.Name, f.FlagUsages())
	}
	f.StringSliceVarP(&k.directories, "directories", "d", nil, "`folders` to search for .yaml and .yml files")
	f.StringSliceVarP(&k.ignored, "ignored-path-patterns", "i", nil, "`regexps` of paths to leave out in those folders")
	f.StringSliceVar(&k.ignoredAlias, "ignored-filename-patterns", nil, "more such `regexps`")
	f.StringVarP(&k.filename, "filename", "f", cmp.Or(os.Getenv("KUBEVAL_FILENAME"), "stdin"), "the `name` shown for standard input (or KUBEVAL_FILENAME)")
	f.StringVarP(&o.Catalog.KubernetesVersion, "kubernetes-version", "v", "master", "the `version` to validate for: x.y.z, or master for the newest known")
	f.StringVarP(&k.location, "schema-location", "s", "", "base `URL` of JSON Schemas, in place of the built-in rules (or KUBEVAL_SCHEMA_LOCATION)")
	f.StringSliceVar(&k.additional, "additional-schema-locations", nil, "base `URLs` to ask next")
	f.BoolVar(&k.openshift, "openshift", false, "the schema location has OpenShift's layout")
	f.BoolVar(&o.Catalog.Strict, "strict", false, "refuse unknown fields and repeated keys")
	f.BoolVar(&o.IgnoreMissingSchemas, "ignore-missing-schemas", false, "skip kinds that have no schema")
	f.BoolVar(&o.Catalog.InsecureSkipTLSVerify, "insecure-skip-tls-verify", false, "accept any certificate from a schema server")
	f.StringSliceVar((*[]string)(&o.Skip), "skip-kinds", nil, "`kinds` to skip")
	f.StringSliceVar((*[]string)(&o.Reject), "reject-kinds", nil, "`kinds` to reject")
	f.StringVarP(&k.namespace, "default-namespace", "n", "default", "the `namespace` of objects that name none, for finding duplicates")
	f.StringVarP(&k.output, "output", "o", "stdout", "output `format`: stdout, json or tap")
	f.BoolVar(&k.exitOnError, "exit-on-error", false, "report nothing after the first file that cannot be validated")
	f.BoolVar(&k.quiet, "quiet", false, "leave out the notice about ignoring missing schemas")
	f.BoolVar(&k.forceColor, "force-color", false, "use colour even without a terminal")
	f.BoolVar(&k.version, "version", false, "print the version")
	return f
}

// Kubeval runs as kubeval 0.16 does, and returns the exit code.
func Kubeval(ctx context.Context, p Process) int {
	var k kubevalFlags
	flags := k.flagSet(p)
	if err := flags.Parse(p.Args); errors.Is(err, pflag.ErrHelp) {
		return 0
	} else if err != nil {
		fmt.Fprintln(p.Stderr, "Error:", terminal.Escape(err.Error()))
		return exitBadFlags
	}
	if k.version {
		fmt.Fprintln(p.Stdout, version())
		return 0
	}
	log := newKubevalLog(p.Stdout, k.forceColor)
	passed, err := k.run(ctx, p, flags.Args(), log)
	if err != nil {
		log.line(levelError, err.Error())
	}
	if log.Flush() != nil || err != nil || !passed {
		return 1
	}
	return 0
}

func (k *kubevalFlags) run(ctx context.Context, p Process, paths []string, log kubevalLog) (passed bool, err error) {
	if k.namespace == "" {
		return false, errors.New("--default-namespace must not be empty")
	}
	if k.options.Locations, err = k.locations(); err != nil {
		return false, err
	}
	inputs, err := k.inputs(p, paths)
	if err != nil {
		return false, err
	}
	if k.options.IgnoreMissingSchemas && !k.quiet {
		log.line(levelWarn, "Set to ignore missing schemas")
	}
	verdicts, _, err := run(ctx, p, k.options, inputs)
	if err != nil {
		return false, err
	}
	kept, faults := k.dropFaultyFiles(verdicts)
	for _, fault := range faults {
		log.line(levelError, fault)
	}
	if len(faults) > 0 && (k.exitOnError || inputs[0].Reader != nil) {
		return false, nil
	}
	passed = len(faults) == 0 && !slices.ContainsFunc(kept, func(v verdict) bool { return v.status == invalid })
	return passed, log.report(k.output, kept)
}

func (k *kubevalFlags) locations() ([]string, error) {
	first := cmp.Or(k.location, os.Getenv("KUBEVAL_SCHEMA_LOCATION"), batch.Default)
	if k.openshift {
		if first == batch.Default {
			return nil, errors.New("--openshift needs --schema-location: keelson downloads only from a URL that it is given")
		}
		first += "/{{.NormalizedKubernetesVersion}}-standalone{{.StrictSuffix}}/{{.ResourceKind}}.json"
	}
	return append([]string{first}, k.additional...), nil
}

func (k *kubevalFlags) inputs(p Process, paths []string) (inputs []batch.Input, _ error) {
	if len(k.directories) == 0 && (len(paths) == 0 || paths[0] == "-") && p.piped() {
		return []batch.Input{{Path: k.filename, Reader: p.Stdin}}, nil
	}
	if len(k.directories)+len(paths) == 0 {
		return nil, errors.New("name at least one file, or a folder with --directories")
	}
	ignored, err := batch.Patterns(slices.Concat(k.ignored, k.ignoredAlias, []string{`(?i)\.json$`}))
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		inputs = append(inputs, batch.Input{Path: path})
	}
	for _, directory := range k.directories {
		for file := range manifest.Files(directory) { // an error comes again when the file is read
			if !slices.ContainsFunc(ignored, func(pattern *regexp.Regexp) bool { return pattern.MatchString(file) }) {
				inputs = append(inputs, batch.Input{Path: file})
			}
		}
	}
	return inputs, nil
}

// dropFaultyFiles mirrors kubeval, for which a document that it cannot validate voids its whole file.
func (k *kubevalFlags) dropFaultyFiles(verdicts []verdict) (kept []verdict, faults []string) {
	for len(verdicts) > 0 && (len(faults) == 0 || !k.exitOnError) {
		end := slices.IndexFunc(verdicts, func(v verdict) bool { return v.Position.File != verdicts[0].Position.File })
		if end < 0 {
			end = len(verdicts)
		}
		found := k.faults(verdicts[:end])
		if len(found) == 0 {
			kept = append(kept, verdicts[:end]...)
		}
		faults, verdicts = append(faults, found...), verdicts[end:]
	}
	return kept, faults
}

func (k *kubevalFlags) faults(file []verdict) (faults []string) {
	seen := map[manifest.Ref]bool{}
	for _, v := range file {
		object := v.Object
		object.Namespace = cmp.Or(object.Namespace, k.namespace)
		switch {
		case v.status == failed:
			faults = append(faults, v.fault())
		case seen[object]:
			faults = append(faults, fmt.Sprintf("%s: Duplicate '%s' resource '%s' in namespace '%s'", v.file(), object.Kind, object.Name, object.Namespace))
		case object.Name != "" && !k.options.Skip.Match(object):
			seen[object] = true
		}
	}
	return faults
}

func (v verdict) fault() string {
	switch cause := v.errors[0]; {
	case lacksKey(cause):
		return v.file() + ": Missing '" + cause.Field + "' key"
	case cause.Code == batch.RejectedKind:
		return "Prohibited resource kind '" + v.Object.Kind + "' in " + v.file()
	case cause.Code == batch.Unreadable:
		return "Could not open file " + v.file()
	case cause.Code == finding.Malformed:
		return "Failed to decode YAML from " + v.file() + ": " + message(cause)
	default:
		return v.file() + ": " + message(cause)
	}
}

// file is the template's name for a document that Helm rendered.
func (v verdict) file() string { return cmp.Or(v.Source, v.Position.File) }

// violations gives each error as PATH: TEXT.
func (v verdict) violations() []string {
	texts := make([]string, len(v.errors))
	for i, f := range v.errors {
		texts[i] = cmp.Or(segments(f.Path, "."), "(root)") + ": " + message(f)
	}
	return texts
}

// qualifiedName gives NAMESPACE.NAME.
func (v verdict) qualifiedName() string {
	if v.name() == "" {
		return "unknown"
	}
	return strings.TrimPrefix(v.Object.Namespace+"."+v.name(), ".")
}
