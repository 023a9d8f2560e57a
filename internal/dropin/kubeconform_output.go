package dropin

import (
	"bufio"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/validate"
)

type kubeconformReport struct {
	verdicts                []verdict
	files                   int
	stdin, verbose, summary bool
	started                 time.Time
}

// writer returns nil for an unknown format.
func (r *kubeconformReport) writer(format string) func(io.Writer) error {
	return map[string]func(io.Writer) error{
		"text":   func(w io.Writer) error { return r.lines(w, textLine) },
		"pretty": func(w io.Writer) error { return r.lines(w, prettyLine) },
		"json":   r.json,
		"tap":    r.tap,
		"junit":  r.junit,
	}[format]
}

// msg is the one line that says why a document is invalid or failed.
func (v verdict) msg() string {
	if v.status == failed {
		switch cause := v.errors[0]; {
		case lacksKey(cause):
			return "error while parsing: missing '" + cause.Field + "' key"
		case cause.Code == validate.NoSchema:
			return "could not find schema for " + v.Object.Kind
		case cause.Code == finding.Malformed:
			return "error unmarshalling resource: " + message(cause)
		default:
			return message(cause)
		}
	}
	parts := make([]string, len(v.errors))
	for i, f := range v.errors {
		parts[i] = "at '" + pointer(f) + "': " + message(f)
	}
	return strings.Join(parts, " - ")
}

type totals struct {
	Valid   int `json:"valid"`
	Invalid int `json:"invalid"`
	Errors  int `json:"errors"`
	Skipped int `json:"skipped"`
}

func (r *kubeconformReport) totals() totals {
	var count [empty + 1]int
	for _, v := range r.verdicts {
		count[v.status]++
	}
	return totals{count[valid], count[invalid], count[failed], count[skipped]}
}

func (r *kubeconformReport) listed(v verdict) bool {
	return r.verbose || v.status == invalid || v.status == failed
}

func (r *kubeconformReport) lines(w io.Writer, line func(verdict) string) error {
	out := bufio.NewWriter(w)
	for _, v := range r.verdicts {
		if r.listed(v) && v.status != empty {
			fmt.Fprintln(out, line(v))
		}
	}
	if r.summary {
		t, where := r.totals(), "in "+plural(r.files, "file")
		if r.stdin {
			where = "parsing stdin"
		}
		fmt.Fprintf(out, "Summary: %s found %s - Valid: %d, Invalid: %d, Errors: %d, Skipped: %d\n",
			plural(t.Valid+t.Invalid+t.Errors+t.Skipped, "resource"), where, t.Valid, t.Invalid, t.Errors, t.Skipped)
	}
	return out.Flush()
}

// plural keeps the singular for zero, as kubeconform does.
func plural(n int, noun string) string {
	if n == 0 {
		return "0 " + noun
	}
	return report.Count(n, noun)
}

func (v verdict) sentence() string {
	object := v.Object.Kind + " " + v.name()
	switch {
	case v.status == valid:
		return object + " is valid"
	case v.status == invalid:
		return object + " is invalid: " + v.msg()
	case v.status == skipped:
		return object + " skipped"
	case v.Object.Kind == "" || v.name() == "":
		return "failed validation: " + v.msg()
	}
	return object + " failed validation: " + v.msg()
}

func textLine(v verdict) string {
	sentence := v.sentence()
	if v.status == skipped {
		sentence = v.name() + " " + v.Object.Kind + " skipped"
	}
	return terminal.Escape(v.Position.File + " - " + sentence)
}

// prettyLine has colour wherever it is written: the user asked for it by name.
func prettyLine(v verdict) string {
	var colour, mark string
	switch v.status {
	case valid:
		colour, mark = "32", "✔"
	case skipped:
		colour, mark = "33", "-"
	default:
		colour, mark = "31", "✖"
	}
	return paint(colour, mark) + " " + terminal.Escape(v.Position.File) + ": " + paint(colour, v.sentence())
}

func (r *kubeconformReport) json(w io.Writer) error {
	type violation struct {
		Path string `json:"path"`
		Msg  string `json:"msg"`
	}
	type resource struct {
		Filename         string      `json:"filename"`
		Kind             string      `json:"kind"`
		Name             string      `json:"name"`
		Version          string      `json:"version"`
		Status           string      `json:"status"`
		Msg              string      `json:"msg"`
		ValidationErrors []violation `json:"validationErrors,omitempty"`
	}
	out := struct {
		Resources []resource `json:"resources"`
		Summary   *totals    `json:"summary,omitempty"`
	}{Resources: []resource{}}
	names := [...]string{valid: "statusValid", invalid: "statusInvalid", failed: "statusError", skipped: "statusSkipped", empty: ""}
	for _, v := range r.verdicts {
		if !r.listed(v) {
			continue
		}
		entry := resource{v.Position.File, v.Object.Kind, v.name(), v.Object.APIVersion, names[v.status], v.msg(), nil}
		for _, f := range v.errors {
			if v.status == invalid {
				entry.ValidationErrors = append(entry.ValidationErrors, violation{pointer(f), message(f)})
			}
		}
		out.Resources = append(out.Resources, entry)
	}
	if r.summary {
		out.Summary = new(r.totals())
	}
	return report.JSON(w, out)
}

func (r *kubeconformReport) tap(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "TAP version 13")
	for i, v := range r.verdicts {
		file, msg := report.TAPText(v.Position.File), report.TAPText(v.msg())
		object := report.TAPText(strings.Join([]string{v.Object.APIVersion, v.Object.Kind, v.Object.Namespace, v.name()}, "/"))
		switch v.status {
		case valid:
			fmt.Fprintf(out, "ok %d - %s (%s)\n", i+1, file, object)
		case invalid:
			fmt.Fprintf(out, "not ok %d - %s (%s): %s\n", i+1, file, object, msg)
		case failed:
			fmt.Fprintf(out, "not ok %d - %s: %s\n", i+1, file, msg)
		case skipped:
			fmt.Fprintf(out, "ok %d - %s (%s) # skip\n", i+1, file, object)
		case empty:
			fmt.Fprintf(out, "ok %d - %s (empty)\n", i+1, file)
		}
	}
	fmt.Fprintf(out, "1..%d\n", len(r.verdicts))
	return out.Flush()
}

func (r *kubeconformReport) junit(w io.Writer) error {
	out := report.JUnit{Name: "kubeconform", Time: time.Since(r.started).Seconds()}
	for _, v := range r.verdicts {
		test := report.JUnitCase{Name: path.Join(v.Object.Namespace, v.name()), ClassName: v.Object.Kind + "@" + v.Object.APIVersion}
		switch reason := (&report.JUnitReason{Message: v.msg()}); v.status {
		case invalid:
			test.Failure = reason
		case failed:
			test.Error = reason
		case skipped:
			test.Skipped = reason
		case empty:
			continue
		case valid:
		}
		out.Add(v.Position.File, test)
	}
	return out.Write(w)
}
