package output

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/internal/parallel"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/source"
)

// Options say where and what to write.
type Options struct {
	// ProjectDir is the project's folder on disk.
	ProjectDir string
	// Dir is the output folder. The default is the project's own, within ProjectDir.
	Dir string
	// Clusters are names or codes. With none, all are generated, and the files of
	// clusters that have left the project are removed.
	Clusters []string
	// Check writes nothing, and reports each file that would change as an error.
	Check bool
	// FailOn is the mildest result at which nothing is written. The default is an error.
	FailOn finding.Threshold
}

// Outcome is what a run found and did. If the report fails, nothing was changed.
type Outcome struct {
	Report finding.Report
	// Dir is the output folder as findings name it: relative to the project if it is inside.
	Dir string
	// Written and Removed count the clusters whose file was replaced or deleted.
	Written, Removed int
}

// tally gathers the results of clusters from many goroutines.
type tally struct {
	mu       sync.Mutex
	findings []finding.Finding
	summary  finding.Summary
	failed   bool
	err      error
}

// add returns whether all is well so far.
func (t *tally) add(findings []finding.Finding, objects int, err error) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.findings, t.summary.Objects = append(t.findings, findings...), t.summary.Objects+objects
	if t.err == nil {
		t.err = err
	}
	t.failed = t.failed || t.err != nil || project.Failed(findings)
	return !t.failed
}

type run struct {
	tally
	generator  *generate.Generator
	options    Options
	dir, label string
	top        *source.Tree // nil if dir does not exist
	neighbours memo.Map[manifest.Digest, []entry]
	stage      stage
	// isOwn is set if dir is the project's own output folder, and not one that was given instead.
	isOwn     bool
	hasOutput func() bool
}

// Write brings the output folder up to date. It changes nothing unless every
// cluster is generated without an error and ctx has not ended.
// Runs on one folder take turns, also those of other processes.
func Write(ctx context.Context, g *generate.Generator, options Options) (Outcome, error) {
	clusters, err := g.Project().Select(options.Clusters)
	if err != nil {
		return Outcome{}, err
	}
	r := newRun(g, options)
	if err := checkOverlap(g.Project(), options.ProjectDir, r.dir); err != nil {
		return Outcome{}, err
	}
	if err := checkOtherProject(options.ProjectDir, r.dir); err != nil {
		return Outcome{}, err
	}
	unlock, err := lock(ctx, r.dir)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	if root, err := os.OpenRoot(r.dir); err == nil {
		defer root.Close()
		r.top = source.New(root.FS())
	} else if !errors.Is(err, fs.ErrNotExist) {
		return Outcome{}, err
	}
	defer r.stage.discard()

	sound := r.add(g.Findings(), 0, nil)
	stopped := parallel.Each(ctx, len(clusters), func(i int) { r.add(nil, 0, r.cluster(clusters[i], sound)) })
	removed := 0
	if sound && len(options.Clusters) == 0 && r.top != nil {
		removed, err = r.removeStale()
	}
	if err := errors.Join(stopped, r.err, err); err != nil {
		return Outcome{}, err
	}
	r.summary.Clusters = len(clusters)
	outcome := Outcome{Report: finding.NewReport(r.findings, r.summary), Dir: r.label}
	if options.Check || outcome.Report.Summary.Fails(options.FailOn) {
		return outcome, nil
	}
	outcome.Written, outcome.Removed = len(r.stage.files), removed
	return outcome, r.stage.commit()
}

func newRun(g *generate.Generator, options Options) *run {
	own := filepath.Join(options.ProjectDir, filepath.FromSlash(g.Project().OutputDir()))
	r := &run{generator: g, options: options, dir: cmp.Or(options.Dir, own)}
	r.isOwn, r.hasOutput = sameFolder(r.dir, own), sync.OnceValue(r.findOutput)
	r.label = filepath.ToSlash(filepath.Clean(r.dir))
	top, _ := filepath.Abs(options.ProjectDir)
	out, _ := filepath.Abs(r.dir)
	if relative, err := filepath.Rel(top, out); err == nil && filepath.IsLocal(relative) {
		r.label = filepath.ToSlash(relative)
	}
	return r
}

// cluster generates one cluster and stages its file. A result with errors may lack
// objects by accident, so it is not compared with the earlier output.
func (r *run) cluster(c *project.Cluster, sound bool) error {
	result := r.generator.Cluster(c)
	r.add(result.Findings, len(result.Objects), nil)
	if !sound || project.Failed(result.Findings) {
		return nil
	}
	return r.open(c.Name(), func(f *folder) error {
		text := content(result)
		changed := !bytes.Equal(text, f.earlier)
		if changed && f.checkOwner(result) {
			f.checkTag(result)
			f.checkRemovals(result, text)
			f.checkCurrent()
		}
		if err := f.checkNeighbours(result); err != nil {
			return err
		}
		f.sweep()
		if !r.add(f.findings, 0, nil) || !changed {
			return nil
		}
		return r.stage.write(filepath.Join(r.dir, f.cluster), r.signed(f.cluster, text))
	})
}

// checkCurrent fails a run that only checks, for a file that would change.
func (f *folder) checkCurrent() {
	if !f.run.options.Check {
		return
	}
	message := "the generated file is out of date"
	if f.earlier == nil {
		message = "the generated file is missing"
	}
	f.report(finding.Error, OutOfDate, manifest.Position{File: f.label(FileName)}, "run keelson generate, and commit the result", message)
}

// sweep removes the staged files of a run that was killed.
func (f *folder) sweep() {
	if f.tree == nil {
		return
	}
	entries, _ := f.tree.List(".")
	for _, e := range entries {
		if isStaged(e.Name) {
			f.run.stage.remove(filepath.Join(f.run.dir, f.cluster, e.Name))
		}
	}
}

// removeStale stages the removal of the files of clusters that have left the project.
func (r *run) removeStale() (removed int, err error) {
	entries, err := r.top.List(".")
	if err != nil {
		return 0, err
	}
	current := map[string]string{}
	for _, c := range r.generator.Project().Clusters {
		current[strings.ToLower(c.Name())] = c.Name()
	}
	for _, e := range slices.DeleteFunc(slices.Clone(entries), func(e source.Entry) bool { return current[strings.ToLower(e.Name)] == e.Name }) {
		err := r.open(e.Name, func(f *folder) error {
			switch name := current[strings.ToLower(e.Name)]; {
			case f.earlier == nil || !bytes.HasPrefix(f.earlier, []byte(heading(e.Name))):
				// A copy under another name is someone's own.
			case name != "":
				f.report(finding.Error, Conflict, manifest.Position{File: f.label("")}, "rename the folder to "+name, "the cluster's name has changed only in case")
			case f.checkOwner(nil):
				f.checkRemovals(nil, nil)
				f.checkCurrent()
				r.stage.remove(filepath.Join(r.dir, e.Name, FileName))
				removed++
			}
			r.add(f.findings, 0, nil)
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	return removed, nil
}

// Print writes the clusters as one YAML stream, unless the report fails. Of the
// options, it heeds Clusters and FailOn.
func Print(ctx context.Context, w io.Writer, g *generate.Generator, options Options) (finding.Report, error) {
	clusters, err := g.Project().Select(options.Clusters)
	if err != nil {
		return finding.Report{}, err
	}
	t := tally{summary: finding.Summary{Clusters: len(clusters)}}
	t.add(g.Findings(), 0, nil)
	texts := make([][]byte, len(clusters))
	err = parallel.Each(ctx, len(clusters), func(i int) {
		if result := g.Cluster(clusters[i]); t.add(result.Findings, len(result.Objects), nil) {
			texts[i] = bytes.TrimPrefix(content(result), []byte(header))
		}
	})
	report := finding.NewReport(t.findings, t.summary)
	for i := 0; i < len(texts) && err == nil && !report.Summary.Fails(options.FailOn); i++ {
		_, err = w.Write(texts[i])
	}
	return report, err
}
