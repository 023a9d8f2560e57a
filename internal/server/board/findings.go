package board

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/mask"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
)

// Window picks a part of a list.
type Window struct{ Offset, Limit int }

func cut[T any](items []T, w Window) []T {
	items = items[min(w.Offset, len(items)):]
	return items[:min(w.Limit, len(items))]
}

// hasAll reports whether lower-case text has every word of a search.
func hasAll(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func wordsOf(search string) []string { return strings.Fields(strings.ToLower(search)) }

// FindingQuery picks findings. An empty field picks all.
type FindingQuery struct {
	Cluster, Template, Search string
	Severity                  finding.Severity
	Window
}

// Findings is a part of the findings that a query picks.
type Findings struct {
	Total int       `json:"total"`
	Items []Finding `json:"items"`
}

// Finding is a finding with the lines that it points to, where those may be shown.
type Finding struct {
	finding.Finding
	Source      *Excerpt `json:"source,omitempty"`
	SetAtSource *Excerpt `json:"setAtSource,omitempty"`
}

// Excerpt is some lines of a file.
type Excerpt struct {
	// First is the number of the first line.
	First int      `json:"first"`
	Lines []string `json:"lines"`
}

const (
	excerptReach = 2
	longestLine  = 240
)

// Findings returns the findings so far, the worst first.
func (b *Board) Findings(q FindingQuery) Findings {
	r, results := b.results()
	words := wordsOf(q.Search)
	var picked []finding.Finding
	for _, f := range finding.Merge(r.unsilenced(r.findings(results, q))) {
		if len(words) == 0 || hasAll(strings.ToLower(fmt.Sprintln(f.Code, f.Message, f.Position, f.Field, f.Object)), words) {
			picked = append(picked, f)
		}
	}
	files := excerpts{reading: r, results: results, files: map[string]*mask.File{}}
	page := Findings{Total: len(picked), Items: []Finding{}}
	for _, f := range cut(picked, q.Window) {
		item := Finding{Finding: f}
		// The lines of a finding of earlier files may have moved, and its secrets may be new.
		current := !slices.ContainsFunc(f.Clusters, func(name string) bool { return results[name] == nil || results[name].reading != r.number })
		if current && f.Code != project.SecretInClear {
			item.Source, item.SetAtSource = files.at(f.Position, excerptReach), files.at(f.SetAt, 0)
		}
		page.Items = append(page.Items, item)
	}
	return page
}

// findings lists those of a query's cluster, template and severity, unmerged.
func (r *reading) findings(results map[string]*result, q FindingQuery) (all []finding.Finding) {
	add := func(f finding.Finding) {
		if q.Severity == "" || f.Severity == q.Severity {
			all = append(all, f)
		}
	}
	// Each result has its share of the repository's own findings, which must not count twice.
	whole := q.Cluster == "" && q.Template == ""
	for _, f := range r.fleet.Findings {
		if whole {
			add(f)
		}
	}
	for name, s := range results {
		for _, f := range s.findings {
			if (q.Cluster == "" || q.Cluster == name) && (q.Template == "" || q.Template == f.template || f.kindIn[q.Template] > 0) && (!whole || !f.shared) {
				add(f.Finding)
			}
		}
	}
	return all
}

func (r *reading) unsilenced(findings []finding.Finding) []finding.Finding {
	return finding.Report{Findings: findings}.Without(r.silence).Findings
}

// excerpts masks each file once.
type excerpts struct {
	*reading
	results map[string]*result
	files   map[string]*mask.File
}

// isPublic reports whether some cluster finds the value at a position public, and none finds it secret.
func (e excerpts) isPublic(position manifest.Position) (public bool) {
	for _, s := range e.results {
		if answer, known := s.public[position]; known && !answer {
			return false
		} else if known {
			public = true
		}
	}
	return public
}

func (e excerpts) at(position manifest.Position, reach int) *Excerpt {
	file, known := e.files[position.File]
	if !known && position.Line > 0 {
		// A file of a chart, or of another source, is not in the tree.
		if content, err := e.tree.Read(position.File); err == nil {
			file = mask.ReadFile(position.File, content.Data)
		}
		e.files[position.File] = file
	}
	if file == nil || position.Line == 0 {
		return nil
	}
	lines, first := file.Around(position, reach, e.isPublic(position))
	for i, line := range lines {
		if runes := []rune(line); len(runes) > longestLine {
			lines[i] = string(runes[:longestLine]) + "…"
		}
	}
	return &Excerpt{first, lines}
}
