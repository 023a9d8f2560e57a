package dropin

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"

	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/internal/terminal"
)

// level is the word that starts a line of kubeval's.
type level string

const (
	levelPass  level = "PASS"
	levelWarn  level = "WARN"
	levelError level = "ERR "
)

// kubevalLog is standard output, where kubeval writes its errors too.
type kubevalLog struct {
	*bufio.Writer
	colour bool
}

func newKubevalLog(w io.Writer, forceColour bool) kubevalLog {
	return kubevalLog{bufio.NewWriter(w), forceColour || terminal.PaletteFor(w) != terminal.Palette{}}
}

func (l kubevalLog) line(at level, text string) {
	word := string(at)
	if l.colour {
		word = paint(map[level]string{levelPass: "32", levelWarn: "33", levelError: "31"}[at], word)
	}
	fmt.Fprintln(l, word, "-", terminal.Escape(text))
}

// report takes any unknown format for plain text, as kubeval does.
func (l kubevalLog) report(format string, verdicts []verdict) error {
	switch format {
	case "json":
		return l.json(verdicts)
	case "tap":
		l.tap(verdicts)
	default:
		l.text(verdicts)
	}
	return nil
}

func (l kubevalLog) text(verdicts []verdict) {
	for _, v := range verdicts {
		object := v.Object.Kind + " (" + v.qualifiedName() + ")"
		switch v.status {
		case valid:
			l.line(levelPass, v.file()+" contains a valid "+object)
		case empty:
			l.line(levelPass, v.file()+" contains an empty YAML document")
		case skipped:
			l.line(levelWarn, v.file()+" containing a "+object+" was not validated against a schema")
		default:
			for _, violation := range v.violations() {
				l.line(levelWarn, v.file()+" contains an invalid "+object+" - "+violation)
			}
		}
	}
}

func (l kubevalLog) json(verdicts []verdict) error {
	type entry struct {
		Filename string   `json:"filename"`
		Kind     string   `json:"kind"`
		Status   string   `json:"status"`
		Errors   []string `json:"errors"`
	}
	names := [...]string{valid: "valid", invalid: "invalid", skipped: "skipped", empty: "skipped"}
	var entries []entry
	for _, v := range verdicts {
		entries = append(entries, entry{v.file(), v.Object.Kind, names[v.status], v.violations()})
	}
	encoder := json.NewEncoder(terminal.JSON(l))
	encoder.SetIndent("", "\t")
	return encoder.Encode(entries)
}

func (l kubevalLog) tap(verdicts []verdict) {
	var tests []string
	add := func(status, text string) {
		tests = append(tests, fmt.Sprintf("%s %d - %s\n", status, len(tests)+1, text))
	}
	for _, v := range verdicts {
		name := report.TAPText(v.file())
		if v.Object.Kind != "" {
			name += " (" + report.TAPText(v.Object.Kind) + ")"
		}
		switch v.status {
		case valid:
			add("ok", name)
		case skipped, empty:
			add("ok", name+" # SKIP")
		default:
			for _, violation := range v.violations() {
				add("not ok", name+" - "+report.TAPText(violation))
			}
		}
	}
	fmt.Fprintf(l, "1..%d\n", len(tests))
	for _, test := range tests {
		fmt.Fprint(l, test)
	}
}
