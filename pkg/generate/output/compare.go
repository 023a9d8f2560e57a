package output

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/generate"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/project"
	"github.com/keelson/keelson/pkg/source"
)

// folder is one cluster's folder as it is on disk.
type folder struct {
	run     *run
	cluster string
	tree    *source.Tree // of the folder itself; nil if it does not exist
	earlier []byte       // nil unless keelson wrote a file here
	project string       // the project that the earlier file names, if any
	// findings is what the comparison turns up.
	findings []finding.Finding
}

func (f *folder) label(file string) string { return path.Join(f.run.label, f.cluster, file) }

func (f *folder) add(found finding.Finding, at manifest.Position) {
	found.Position, found.Clusters = at, []string{f.cluster}
	f.findings = append(f.findings, found)
}

func (f *folder) report(severity finding.Severity, code finding.Code, at manifest.Position, hint, message string) {
	f.add(finding.Finding{Severity: severity, Code: code, Message: message, Hint: hint}, at)
}

// open reads the folder's earlier output, calls use, and lets go of the folder.
func (r *run) open(cluster string, use func(*folder) error) error {
	f := &folder{run: r, cluster: cluster}
	if r.top != nil && r.top.Kind(cluster) == source.Folder {
		root, err := os.OpenRoot(filepath.Join(r.dir, cluster))
		if err != nil {
			return err
		}
		defer root.Close()
		f.tree = source.New(root.FS())
	}
	if f.tree != nil && f.tree.Kind(FileName) == source.File {
		file, err := f.tree.Read(FileName)
		if err != nil {
			return err
		}
		if data := asWritten(file.Data); bytes.HasPrefix(data, []byte(header)) {
			f.earlier, f.project = unsigned(data)
		}
	}
	return use(f)
}

// checkRemovals judges the objects of the earlier output that the new text lacks.
// now is nil if the cluster has left the project.
func (f *folder) checkRemovals(now *generate.Result, text []byte) {
	if f.earlier == nil || !mayLack(text, f.earlier) {
		return
	}
	entries, err := parse(f.label(FileName), f.earlier)
	if err != nil {
		unread := finding.FromError(f.label(FileName), err)
		unread.Hint = "restore the file from Git: without it keelson cannot tell what would be removed"
		f.add(unread, unread.Position)
		return
	}
	kept := identities(now)
	for _, e := range entries {
		if !kept[e.ID()] {
			f.add(f.run.generator.Removal(e.Object, now), e.at)
		}
	}
}

// checkTag refuses to move a cluster from a pinned artifact to latest only because no tag was given.
func (f *folder) checkTag(now *generate.Result) {
	if !now.DefaultsToLatest {
		return
	}
	// The OCIRepository comes first, which spares parsing the rest.
	_, objects, _ := bytes.Cut(f.earlier, []byte("\n---\n"))
	rest := 0
	if end := bytes.Index(objects, []byte("\n---\n")); end >= 0 {
		rest = len(objects) - end
	}
	entries, _ := parse(f.label(FileName), f.earlier[:len(f.earlier)-rest])
	for _, e := range entries {
		if tag := e.Text("spec", "ref", "tag"); e.Kind() == "OCIRepository" && tag != "" && tag != generate.Latest {
			f.report(finding.Error, generate.UnpinnedTag, e.at, "pass --tag "+tag+" to keep it, or --tag latest to let go of it",
				"the cluster is pinned to the tag "+tag+", and without --tag it would follow latest")
		}
	}
}

func identities(r *generate.Result) map[manifest.ID]bool {
	ids := map[manifest.ID]bool{}
	if r != nil {
		for _, o := range r.Objects {
			ids[o.ID()] = true
		}
	}
	return ids
}

// mayLack spares parsing the earlier text in the usual case: each of its documents
// starts, up to its spec, exactly as one of the new text does.
func mayLack(text, earlier []byte) bool {
	heads := func(stream []byte) (all []string) {
		for doc := range bytes.SplitSeq(stream, []byte("\n---")) {
			head, _, _ := bytes.Cut(doc, []byte("\nspec:"))
			all = append(all, string(bytes.TrimSpace(head)))
		}
		return all
	}
	now := heads(text)
	slices.Sort(now)
	return slices.ContainsFunc(heads(earlier), func(head string) bool {
		_, found := slices.BinarySearch(now, head)
		return !found
	})
}

// checkNeighbours reports what of other people's stands in the way of the cluster's file.
func (f *folder) checkNeighbours(now *generate.Result) error {
	if f.tree == nil {
		if f.run.top != nil && f.run.top.Kind(f.cluster) != source.Missing {
			f.report(finding.Error, Conflict, manifest.Position{File: f.label("")}, "move it away", "this is not a folder, so the cluster's output cannot go here")
		}
		return nil
	}
	if f.earlier == nil && f.tree.Kind(FileName) != source.Missing {
		f.report(finding.Error, Conflict, manifest.Position{File: f.label(FileName)}, "move it away, or restore its first line", "keelson did not write this, and will not replace it")
	}
	if indexes := source.KustomizationFiles(f.tree, "."); len(indexes) > 0 && !Reaches(f.tree, ".", FileName) {
		f.report(finding.Warning, Conflict, manifest.Position{File: f.label(indexes[0])}, "list it under resources, or remove this file", "Flux applies only what this file lists, and "+FileName+" is not among it")
	}
	files, err := Files(f.tree, ".", ".")
	if files = slices.DeleteFunc(files, func(file string) bool { return file == FileName }); err != nil || len(files) == 0 {
		return err
	}
	generated := identities(now)
	for _, file := range files {
		data, err := f.tree.Read(file)
		if err != nil {
			return err
		}
		for _, e := range f.run.neighbours.Get(data.Digest, func() []entry { return outline(data.Data) }) {
			e.at.File = f.label(file)
			f.checkNeighbour(e, generated, now)
		}
	}
	return nil
}

// outline gives the objects of someone else's file. If that cannot be read, Flux will say so.
func outline(data []byte) []entry {
	entries, _ := parse("", data)
	return slices.DeleteFunc(entries, func(e entry) bool {
		return !slices.Contains([]string{"Kustomization", "OCIRepository", "Namespace"}, e.Kind())
	})
}

func (f *folder) checkNeighbour(e entry, generated map[manifest.ID]bool, now *generate.Result) {
	disabled := func(u *project.Unit) bool { return !u.Enabled && u.Name == e.Name() }
	switch {
	case generated[e.ID()]:
		f.report(finding.Error, Conflict, e.at, "if Kustodian wrote this file, delete it and generate in the same commit",
			e.ID().String()+" is generated too, and Flux refuses a folder that has an object twice")
	case e.Kind() == "Kustomization" && slices.ContainsFunc(now.Deployment.Units, disabled):
		if removal := f.run.generator.Removal(e.Object, now); removal.Severity == finding.Error {
			f.add(removal, e.at)
		} else {
			f.report(finding.Warning, Conflict, e.at, "delete the file", e.Name()+" is disabled, but this file, which keelson did not write, still deploys it")
		}
	}
}
