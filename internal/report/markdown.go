package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/plan"
)

// Limits that keep a plan within one pull-request comment, of which GitHub takes 65,536 characters.
const (
	maxCommentBytes = 60_000
	maxEntryLines   = 40
	maxLineBytes    = 600
)

// commentMarker lets a job find its earlier comment and replace it.
const commentMarker = "<!-- keelson plan -->"

// planMarkdown writes the worst news first, and leaves out the mildest if there is too much.
//
// All text from the repository stands in fenced blocks, on lines that start with
// a character of ours. Markdown reads nothing in there, and no such line can close the fence.
func planMarkdown(w io.Writer, p *plan.Plan) error {
	var c comment
	fmt.Fprintf(&c, "%s\n### keelson plan: %s\n\n%s. %s.\n", commentMarker, headline(p), changeCounts(p.Summary), summaryLine(terminal.Palette{}, p.Summary.Summary))
	findings := func(severity finding.Severity) (entries [][]string) {
		for _, f := range p.Findings {
			if f.Severity == severity {
				entry := []string{strings.TrimPrefix(fmt.Sprint(f.Position, ": "), ": ") + f.Message + " [" + string(f.Code) + "]"}
				for _, line := range details(f) {
					entry = append(entry, "  "+line)
				}
				entries = append(entries, entry)
			}
		}
		return entries
	}
	changes := func(actions ...plan.Action) (entries [][]string) {
		for _, change := range p.Changes {
			if slices.Contains(actions, change.Action) {
				entries = append(entries, append([]string{string(change.Action) + " " + change.Object.String() + " " + whereabouts(change)}, changeLines(change)...))
			}
		}
		return entries
	}
	c.section("Errors", true, findings(finding.Error))
	c.section("Deleted, replaced or unknown", true, changes(plan.Delete, plan.Replace, plan.Unknown))
	c.section("Warnings", true, findings(finding.Warning))
	c.section("Updated or moved", false, changes(plan.Move, plan.Update))
	c.section("Created or left behind", false, changes(plan.Keep, plan.Create))
	c.section("Not checked", false, findings(finding.Info))
	if c.omitted > 0 {
		fmt.Fprintf(&c, "\n**%d more did not fit.** Run `keelson plan` to see all.\n", c.omitted)
	}
	_, err := io.WriteString(w, c.String())
	return err
}

type comment struct {
	strings.Builder
	omitted int
}

// section writes entries until the comment is full. Once one is left out, so is all that is milder.
func (c *comment) section(title string, open bool, entries [][]string) {
	var body strings.Builder
	for _, entry := range entries {
		text := fenced(entry)
		if c.omitted > 0 || c.Len()+body.Len()+len(text) > maxCommentBytes {
			c.omitted++
			continue
		}
		body.WriteString(text)
	}
	if body.Len() == 0 {
		return
	}
	state := ""
	if open {
		state = " open"
	}
	fmt.Fprintf(c, "\n<details%s><summary>%s (%d)</summary>\n\n```diff\n%s```\n\n</details>\n", state, title, len(entries), body.String())
}

// fenced gives an entry's lines: the first after "! ", the others after their sign or a bar.
func fenced(entry []string) string {
	if over := len(entry) - maxEntryLines; over > 1 {
		entry = append(entry[:maxEntryLines:maxEntryLines], fmt.Sprintf("  and %d more lines", over))
	}
	var b strings.Builder
	for i, line := range entry {
		if line = terminal.Escape(line); len(line) > maxLineBytes {
			line = strings.ToValidUTF8(line[:maxLineBytes], "") + "..."
		}
		switch {
		case i == 0:
			line = "! " + line
		case line[0] == ' ':
			line = "|" + line[1:]
		}
		// Some renderers end a block at a fence anywhere in a line.
		b.WriteString(strings.ReplaceAll(line, "``", "` ` ") + "\n")
	}
	return b.String()
}
