package dropin

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/validate/batch"
)

type kubeconformFlags struct {
	options                                batch.Options
	output, skip, reject                   string
	workers                                int
	summary, verbose, exitOnError, version bool
}

// fullVersion is a flag that takes only "master" or x.y.z.
type fullVersion string

func (v *fullVersion) String() string { return string(*v) }

func (v *fullVersion) Set(text string) error {
	if !regexp.MustCompile(`^(master|\d+\.\d+\.\d+)$`).MatchString(text) {
		return fmt.Errorf(`%s is not a valid version. Valid values are "master" (default) or full version x.y.z (e.g. "1.27.2")`, text)
	}
	*v = fullVersion(text)
	return nil
}

func (k *kubeconformFlags) flagSet(p Process) *flag.FlagSet {
	o := &k.options
	o.Catalog.KubernetesVersion = "master"
	f := flag.NewFlagSet(p.Name, flag.ContinueOnError)
	f.SetOutput(p.Stderr)
	f.Usage = func() {
		fmt.Fprintf(f.Output(), "Usage: %s [OPTION]... [FILE OR FOLDER]...\n", p.Name)
		f.PrintDefaults()
		fmt.Fprintf(f.Output(), "Example: %s -strict -summary -kubernetes-version 1.34.0 deploy/\n", p.Name)
	}
	f.Var((*fullVersion)(&o.Catalog.KubernetesVersion), "kubernetes-version", "the `version` to validate for: x.y.z, or master for the newest known")
	f.Func("schema-location", "folder, URL or `template` of JSON Schemas; default stands for the built-in rules (repeatable)", func(location string) error {
		o.Locations = append(o.Locations, location)
		return nil
	})
	f.Func("ignore-filename-pattern", "leave out files whose path matches this `regexp` (repeatable)", func(expression string) error {
		pattern, err := regexp.Compile(expression)
		o.SkipPaths = append(o.SkipPaths, pattern)
		return err
	})
	f.BoolVar(&o.Catalog.Strict, "strict", false, "refuse unknown fields and repeated keys")
	f.BoolVar(&o.IgnoreMissingSchemas, "ignore-missing-schemas", false, "skip kinds that have no schema")
	f.BoolVar(&o.Catalog.InsecureSkipTLSVerify, "insecure-skip-tls-verify", false, "accept any certificate from a schema server")
	f.StringVar(&o.Catalog.CacheDir, "cache", "", "keep downloaded schemas in this `folder`")
	f.StringVar(&k.skip, "skip", "", "`kinds` to skip, with commas: Kind or apiVersion/Kind")
	f.StringVar(&k.reject, "reject", "", "`kinds` to reject, in the same form")
	f.StringVar(&k.output, "output", "text", "output `format`: text, pretty, json, tap or junit")
	f.IntVar(&k.workers, "n", 0, "use at most this `number` of cores (default: all)")
	f.BoolVar(&k.summary, "summary", false, "print totals")
	f.BoolVar(&k.verbose, "verbose", false, "also list valid and skipped objects")
	f.BoolVar(&k.exitOnError, "exit-on-error", false, "report nothing after the first invalid object")
	f.BoolVar(&k.version, "v", false, "print the version")
	f.Bool("debug", false, "accepted, and has no effect")
	return f
}

// Kubeconform runs as kubeconform 0.8 does, and returns the exit code.
func Kubeconform(ctx context.Context, p Process) int {
	var k kubeconformFlags
	flags := k.flagSet(p)
	if err := flags.Parse(p.Args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 1
	}
	if k.version {
		fmt.Fprintln(p.Stdout, version())
		return 0
	}
	passed, err := k.run(ctx, p, flags.Args())
	if err != nil {
		fmt.Fprintln(p.Stderr, terminal.Escape(err.Error()))
	}
	if err != nil || !passed {
		return 1
	}
	return 0
}

func (k *kubeconformFlags) run(ctx context.Context, p Process, paths []string) (passed bool, err error) {
	r := kubeconformReport{verbose: k.verbose, summary: k.summary, started: time.Now()}
	write := r.writer(k.output)
	if write == nil {
		return false, fmt.Errorf("unknown output format %q: use text, pretty, json, tap or junit", k.output)
	}
	if dir := k.options.Catalog.CacheDir; dir != "" {
		if _, err := os.Stat(dir); err != nil {
			return false, fmt.Errorf("failed opening cache folder %s: %w", dir, err)
		}
	}
	var inputs []batch.Input
	if r.stdin = len(paths) == 0 || slices.Equal(paths, []string{"-"}); r.stdin {
		if !p.piped() {
			return false, errors.New("failing to read data from stdin")
		}
		inputs, paths = []batch.Input{{Path: "stdin", Reader: p.Stdin}}, nil
	}
	for _, path := range paths {
		if len(path) > 1 && path[0] == '-' {
			fmt.Fprintf(p.Stderr, "keelson: %s is taken for a file: flags must come before the first path\n", terminal.Escape(path))
		}
		inputs = append(inputs, batch.Input{Path: path})
	}
	if k.workers > 0 && k.workers < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(k.workers)
	}
	isComma := func(r rune) bool { return r == ',' || r == ' ' }
	k.options.Skip, k.options.Reject = strings.FieldsFunc(k.skip, isComma), strings.FieldsFunc(k.reject, isComma)
	if len(k.options.Locations) == 0 {
		k.options.Locations = []string{batch.Default}
	}
	if r.verdicts, r.files, err = run(ctx, p, k.options, inputs); err != nil {
		return false, fmt.Errorf("failed initialising the validator: %w", err)
	}
	first := slices.IndexFunc(r.verdicts, func(v verdict) bool { return v.status == invalid || v.status == failed })
	if first >= 0 && k.exitOnError {
		r.verdicts = r.verdicts[:first+1]
	}
	return first < 0, write(p.Stdout)
}
