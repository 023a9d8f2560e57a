// Package dropin gives keelson's validator the command lines of kubeval and
// kubeconform: their flags, output formats and exit codes.
package dropin

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/schema"
	"github.com/keelson/keelson/pkg/validate"
	"github.com/keelson/keelson/pkg/validate/batch"
)

// Process is what a command starts with.
type Process struct {
	// Name is how the user called the command.
	Name           string
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// piped reports whether standard input is a pipe or a file.
func (p Process) piped() bool {
	file, ok := p.Stdin.(*os.File)
	if !ok {
		return true
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice == 0
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return "keelson " + info.Main.Version
	}
	return "keelson"
}

// status is the verdict on one document.
type status int

const (
	valid status = iota
	invalid
	// failed is a document that could not be validated at all.
	failed
	skipped
	empty
)

// verdict is an outcome as both tools see it. They know no warnings.
type verdict struct {
	*batch.Outcome
	status status
	// errors are the violations of an invalid document, or the one cause of a failed one.
	errors []batch.Finding
}

// run takes the tool's Kubernetes version from options.Catalog, and says so if it has to use another.
func run(ctx context.Context, p Process, options batch.Options, inputs []batch.Input) (verdicts []verdict, files int, err error) {
	var unknownVersion error
	if asked := options.Catalog.KubernetesVersion; asked != "master" && slices.Contains(options.Locations, batch.Default) {
		if options.Minor, unknownVersion = schema.ParseMinor(asked); options.Minor == 0 {
			return nil, 0, unknownVersion
		} else if unknownVersion != nil {
			fmt.Fprintf(p.Stderr, "keelson: the built-in rules are those of Kubernetes %s, the nearest to %s\n", options.Minor, asked)
		}
	}
	options.KeepAll = true
	checker, err := batch.New(options)
	if err != nil {
		return nil, 0, err
	}
	result, err := checker.Run(ctx, inputs...)
	// Stray text is no resource, and neither tool has warnings.
	result.Outcomes = slices.DeleteFunc(result.Outcomes, func(o batch.Outcome) bool {
		return len(o.Findings) == 1 && o.Findings[0].Code == batch.IgnoredText && o.Findings[0].Severity != finding.Error
	})
	verdicts = make([]verdict, len(result.Outcomes))
	for i := range result.Outcomes {
		verdicts[i] = judge(&result.Outcomes[i], options.Catalog.Strict)
	}
	return verdicts, len(result.Files), err
}

func judge(o *batch.Outcome, strict bool) verdict {
	v := verdict{Outcome: o}
	switch {
	case o.Skipped:
		v.status = skipped
	case o.Object == manifest.Ref{} && len(o.Findings) == 0:
		v.status = empty
	}
	for _, f := range o.Findings {
		switch {
		case f.Code == validate.UnknownField && !o.FromCatalog && !strict:
		case f.Code == validate.UnknownField, f.Code == batch.RepeatedKey && strict, f.Severity == finding.Error && !prevents(f):
			v.status, v.errors = invalid, append(v.errors, f)
		case f.Severity == finding.Error && (v.status != failed || f.Field == "kind"): // a missing kind is named before a missing apiVersion
			v.status, v.errors = failed, []batch.Finding{f}
		}
	}
	return v
}

// prevents reports whether a finding kept the document from being validated.
func prevents(f batch.Finding) bool {
	switch f.Code {
	case finding.Malformed, batch.IgnoredText, batch.Unreadable, batch.RejectedKind, batch.SchemaUnavailable, validate.NoSchema, validate.UnknownKind, validate.RemovedAPI:
		return true
	}
	return lacksKey(f)
}

func lacksKey(f batch.Finding) bool {
	return f.Code == validate.MissingField && (f.Field == "kind" || f.Field == "apiVersion")
}

// message adds the hint, and the line where nothing else says it.
func message(f batch.Finding) string {
	text := f.Message
	if f.Code == finding.Malformed && f.Line > 0 {
		text = fmt.Sprintf("line %d: %s", f.Line, text)
	}
	if f.Hint != "" {
		text += " (" + report.HintWithoutFlags(f.Hint) + ")"
	}
	return text
}

// segments joins a path's keys and indices alike.
func segments(path manifest.Path, separator string) string {
	parts := make([]string, len(path))
	for i, step := range path {
		if parts[i] = step.Key; step.InList {
			parts[i] = strconv.Itoa(step.Index)
		}
	}
	return strings.Join(parts, separator)
}

func (v verdict) name() string {
	if v.Object.Name == "" && v.GenerateName != "" {
		return v.GenerateName + "{{ generateName }}"
	}
	return v.Object.Name
}

// pointer gives a path as /spec/ports/0/port.
func pointer(f batch.Finding) string { return strings.TrimSuffix("/"+segments(f.Path, "/"), "/") }

// paint gives text an ANSI colour.
func paint(colour, text string) string {
	return "\x1b[" + colour + "m" + terminal.Escape(text) + "\x1b[0m"
}
