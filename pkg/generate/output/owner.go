package output

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/source"
)

// projectLine starts the line that names the project, in a file outside the project's own output folder.
const projectLine = "# Project: "

// checkOtherProject refuses an output folder that belongs to another project, as its output or as an input.
func checkOtherProject(projectDir, dir string) error {
	out, err := resolve(dir)
	if err != nil {
		return err
	}
	own, err := resolve(projectDir)
	if err != nil {
		return err
	}
	top := out
	for ; !isProject(top); top = filepath.Dir(top) {
		if top == filepath.Dir(top) {
			return nil
		}
	}
	if sameFolder(top, own) {
		return nil
	}
	tree, err := source.Dir(top)
	if err != nil {
		return err
	}
	other, err := new(project.Loader).Load(tree)
	if err != nil {
		return err
	}
	for _, name := range append(other.Inputs(), other.OutputDir()) {
		if taken := filepath.Join(top, filepath.FromSlash(name)); within(out, taken) || within(taken, out) {
			return fmt.Errorf("the output folder %s overlaps %s of the project in %s: choose another", dir, name, top)
		}
	}
	return nil
}

func isProject(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, project.File))
	return err == nil
}

func sameFolder(a, b string) bool {
	a, errA := resolve(a)
	b, errB := resolve(b)
	return errA == nil && errB == nil && within(a, b) && within(b, a)
}

// signed adds the project's name to a file's heading, in a folder that other projects may write to.
func (r *run) signed(cluster string, text []byte) []byte {
	name := r.generator.Project().Config.Metadata.Name
	if r.isOwn || name == "" {
		return text
	}
	return slices.Insert(text, len(heading(cluster)), []byte(projectLine+strconv.Quote(name)+"\n")...)
}

// unsigned gives a file's text without the line that names its project, and that name.
func unsigned(text []byte) (rest []byte, name string) {
	lines := bytes.SplitAfterN(text, []byte("\n"), 4)
	if len(lines) < 3 || !bytes.HasPrefix(lines[2], []byte(projectLine)) {
		return text, ""
	}
	name, _ = strconv.Unquote(string(bytes.TrimSpace(lines[2][len(projectLine):]))) // a damaged line names nobody
	return bytes.Join(slices.Delete(lines, 2, 3), nil), name
}

// checkOwner reports whether the earlier file may be replaced by a result, or deleted if that is nil.
// In the project's own output folder it always may. Elsewhere, any doubt leaves it alone.
func (f *folder) checkOwner(now *generate.Result) bool {
	if f.earlier == nil || f.run.isOwn {
		return true
	}
	var doubt string
	switch {
	case f.project != "" && f.project != f.run.generator.Project().Config.Metadata.Name:
		doubt = fmt.Sprintf("it is from the project %q", f.project)
	case !f.deploysFromProject(now):
		doubt = "it deploys none of this project's templates"
	case now == nil && !f.run.hasOutput():
		doubt = "no cluster of this project has its output here"
	default:
		return true
	}
	f.report(finding.Error, Conflict, manifest.Position{File: f.label(FileName)},
		"give each project its own output folder; if the file is this project's after all, delete it yourself",
		"keelson will not replace or delete this file, because "+doubt)
	return false
}

// deploysFromProject reports whether the earlier file has no Kustomization, or one that the project could have given.
func (f *folder) deploysFromProject(now *generate.Result) bool {
	entries, _ := parse("", f.earlier) // checkRemovals reports a file that cannot be read
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.Kind() != "Kustomization" })
	generated := identities(now)
	return len(entries) == 0 || slices.ContainsFunc(entries, func(e entry) bool {
		return generated[e.ID()] || f.run.generator.HasPath(e.Text("spec", "path"))
	})
}

// findOutput reports whether any cluster of the project has a file in the output folder.
func (r *run) findOutput() bool {
	return slices.ContainsFunc(r.generator.Project().Clusters, func(c *project.Cluster) bool {
		return r.top.Kind(c.Name()+"/"+FileName) == source.File
	})
}
