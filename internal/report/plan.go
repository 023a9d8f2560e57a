package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/plan"
	"github.com/keelson/keelson/pkg/render"
)

// PlanWriter writes a plan in one format.
type PlanWriter func(w io.Writer, p *plan.Plan) error

// PlanFormats lists the names of a plan's formats, for help and errors.
func PlanFormats() string { return strings.Replace(Formats(), "json", "json, markdown", 1) }

// ForPlan returns the writer of a format. Those that know only findings leave out the changes.
func ForPlan(name string) (PlanWriter, error) {
	switch name {
	case "text":
		return planText, nil
	case "json":
		return func(w io.Writer, p *plan.Plan) error { return JSON(w, p) }, nil
	case "markdown":
		return planMarkdown, nil
	}
	write, err := For(name)
	if err != nil {
		return nil, fmt.Errorf("unknown output format %q: use one of %s", name, PlanFormats())
	}
	return func(w io.Writer, p *plan.Plan) error {
		return write(w, finding.Report{Findings: p.Findings, Summary: p.Summary.Summary})
	}, nil
}

// planText puts the findings last, where a terminal shows them.
func planText(w io.Writer, p *plan.Plan) error {
	palette := terminal.PaletteFor(w)
	styles := map[plan.Action]terminal.Style{plan.Delete: terminal.Red, plan.Replace: terminal.Red, plan.Create: terminal.Green, plan.Unknown: terminal.Cyan}
	var b strings.Builder
	for _, change := range p.Changes {
		fmt.Fprintf(&b, "%s %s %s\n", palette.Paint(cmp.Or(styles[change.Action], terminal.Yellow), string(change.Action)),
			palette.Paint(terminal.Bold, change.Object.String()), palette.Paint(terminal.Faint, whereabouts(change)))
		for _, line := range changeLines(change) {
			style := map[byte]terminal.Style{'-': terminal.Red, '+': terminal.Green}[line[0]]
			b.WriteString("  " + palette.Paint(cmp.Or(style, terminal.Plain), line) + "\n")
		}
	}
	if len(p.Changes) > 0 {
		b.WriteString("\n")
	}
	if _, err := io.WriteString(w, b.String()); err != nil {
		return err
	}
	if err := Text(w, finding.Report{Findings: p.Findings, Summary: p.Summary.Summary}); err != nil {
		return err
	}
	_, err := fmt.Fprintln(w, changeCounts(p.Summary))
	return err
}

// headline gives the worst news.
func headline(p *plan.Plan) string {
	switch {
	case p.Has(plan.DataLoss):
		return "this change destroys data"
	case p.Has(plan.PossibleLoss, plan.Cascade):
		return "this change may destroy data"
	case p.Has(plan.ImmutableField):
		return "the API server would refuse this change"
	case p.Summary.Errors > 0:
		return "this change has errors"
	case p.Has(plan.AcceptedLoss):
		return "this change destroys data, and that is accepted"
	case p.Summary.Changes[plan.Unknown] > 0:
		return "some changes are unknown"
	}
	return "nothing blocks"
}

func changeCounts(s plan.Summary) string {
	words := map[plan.Action]string{plan.Unknown: "unknown", plan.Keep: "to leave behind"}
	var counts []string
	for _, action := range plan.Actions() {
		if n := s.Changes[action]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, cmp.Or(words[action], "to "+string(action))))
		}
	}
	line := strings.Join(counts, ", ")
	switch {
	case len(counts) == 0 && s.Unchecked > 0:
		line = "no changes in what could be rendered"
	case len(counts) == 0:
		line = "no changes"
	}
	if s.Untouched > 0 {
		line += "; no file of " + Count(s.Untouched, "cluster") + " differs"
	}
	return line
}

func whereabouts(change plan.Change) string {
	text := "on " + clusterList(change.Clusters)
	if change.From.Name != "" {
		return text + ", from " + change.From.String() + " to " + change.Owner.String()
	}
	if change.Owner.Name != "" {
		text += ", by " + change.Owner.String()
	}
	return text
}

// changeLines describes a change as lines of a diff. Each starts with -, + or a space.
func changeLines(change plan.Change) []string {
	var lines []string
	if change.Reason != "" {
		lines = append(lines, "  "+change.Reason)
	}
	if change.Restarts {
		lines = append(lines, "  its pods restart")
	}
	for _, image := range change.Images {
		lines = append(lines, "  image of "+image.Container+": "+strings.TrimPrefix(image.Before+" -> "+image.After, " -> "))
	}
	for _, field := range change.Fields {
		lines = append(lines, fieldLines(field)...)
	}
	return lines
}

func fieldLines(field plan.Field) []string {
	before, after := valueText(field.Before), valueText(field.After)
	switch {
	case before == after && field.Before == render.Hidden:
		return []string{"  " + field.Path + ": changes, and is not shown"}
	case !strings.Contains(before+after, "\n") && field.Before == nil:
		return []string{"+ " + field.Path + ": " + cmp.Or(after, "null")}
	case !strings.Contains(before+after, "\n") && field.After == nil:
		return []string{"- " + field.Path + ": " + before}
	case !strings.Contains(before+after, "\n"):
		return []string{"  " + field.Path + ": " + before + " -> " + after}
	}
	lines := []string{"  " + field.Path + ":"}
	const headerLines = 3
	hunks := strings.Split(string(diff.Diff("", wholeLines(before), "", wholeLines(after))), "\n")
	for i, line := range hunks[min(headerLines, len(hunks)):] {
		switch {
		case strings.HasPrefix(line, "@@") && i > 0:
			lines = append(lines, "    ...")
		case line != "" && !strings.HasPrefix(line, "@@"):
			lines = append(lines, line[:1]+"   "+strings.ReplaceAll(line[1:], "\t", "    "))
		}
	}
	return lines
}

func wholeLines(text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(strings.TrimSuffix(text, "\n") + "\n")
}

// valueText gives a value on one line, unless it is a text of many lines or a large mapping or list.
func valueText(value any) string {
	const longest = 60
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		if _, plain := manifest.Kubectl.Plain(value).(string); plain && (strings.TrimSpace(value) == value || strings.Contains(value, "\n")) {
			return value
		}
	}
	var line strings.Builder
	enc := json.NewEncoder(&line)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(value) // plain data, which always encodes
	if _, isText := value.(string); isText || line.Len() <= longest {
		return strings.TrimSuffix(line.String(), "\n")
	}
	block, _ := manifest.EncodeYAML(value)
	return string(block)
}
