package project

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/parallel"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// ErrNotProject is a tree without kustodian.yaml.
var ErrNotProject = errors.New("not a project: there is no " + File)

// Project is the templates and clusters of one tree. It is safe for concurrent use.
type Project struct {
	Config *Config
	// Dialect is empty if it could not be told. Then no cluster resolves to anything.
	Dialect Dialect
	// Templates and Clusters are sorted by name, and lack those whose file cannot be used.
	Templates []*Template
	Clusters  []*Cluster

	tree      *source.Tree
	findings  []finding.Finding
	ofCluster map[*Cluster][]finding.Finding
	templates map[string]*Template
	profiles  map[string]map[string]string
	// partial is set if a file cannot be used. A name that is not found may be in that file.
	partial bool
	// enableAll passes over every enabled: false.
	enableAll bool
}

// Loader reads projects. One loader parses a file once, however many trees have
// it, so equal templates and clusters of two revisions are the same pointers.
// The zero value is ready to use.
type Loader struct {
	// Dialect, if set, wins over the project's own.
	Dialect Dialect

	configs   cache[Config]
	templates cache[Template]
	clusters  cache[Cluster]
}

// Is reports whether a tree holds a project at its top.
func Is(tree *source.Tree) bool { return tree.Kind(File) != source.Missing }

// Load reads the project at the top of a tree. Faults in its files are not an
// error but [Project.Findings]. It does no work for any one cluster beyond reading its file.
func (l *Loader) Load(tree *source.Tree) (*Project, error) {
	if !Is(tree) {
		return nil, ErrNotProject
	}
	p := &Project{
		tree:      tree,
		ofCluster: map[*Cluster][]finding.Finding{},
		templates: map[string]*Template{},
		profiles:  map[string]map[string]string{},
	}
	config := l.configs.read(tree, File)
	p.Config = cmp.Or(config.value, &Config{})
	p.Dialect = cmp.Or(l.Dialect, p.Config.Spec.Dialect)
	p.add(config.findings...)

	var all notes
	all.merge(config.notes)
	p.addTemplates(l.templates.readAll(tree, p.find("templates", "template", true)), &all)
	p.addClusters(l.clusters.readAll(tree, p.find("clusters", "cluster", false)), &all)
	p.loadProfiles()
	p.addIgnored(all.ignored)
	if !Failed(config.findings) {
		if !p.partial {
			p.settleDialect(all.signs)
		}
		p.checkLeftovers(all.disabled)
	}
	p.checkTargetNamespace()
	p.checkUse()
	return p, nil
}

func (c *cache[T]) readAll(tree *source.Tree, files []string) []parsed[T] {
	read := make([]parsed[T], len(files))
	_ = parallel.Each(context.Background(), len(files), func(i int) { read[i] = c.read(tree, files[i]) }) // only a context fails it
	return read
}

// merge gathers the notes that are judged over the whole project.
func (n *notes) merge(file notes) {
	n.signs.merge(file.signs)
	n.ignored = append(n.ignored, file.ignored...)
	n.disabled = append(n.disabled, file.disabled...)
}

// find lists the files base.yaml in the subfolders of dir. If nested, it looks in
// dir itself and at any depth, but not below a folder that has the file.
func (p *Project) find(dir, base string, nested bool) []string {
	var files []string
	enter := func(name string, kind source.Kind) bool {
		file := path.Join(name, base+".yaml")
		switch {
		case kind == source.Link:
			link := fileError(name, InvalidPath, "put a copy in its place", "this symbolic link is passed over, as Flux leaves it out")
			link.Severity = finding.Warning
			p.add(link)
		case kind != source.Folder:
		case name == dir && !nested:
			return true
		case p.tree.Kind(file) != source.Missing:
			files = append(files, file)
		default:
			return p.checkFileNames(name, base) && nested
		}
		return false
	}
	if enter(dir, p.tree.Kind(dir)) {
		if err := p.tree.Walk(dir, enter); err != nil {
			p.partial = true
			p.add(finding.FromError(dir, err))
		}
	}
	return files
}

// checkFileNames reports a folder without base.yaml that cannot be read, or has a file that was meant to be it.
func (p *Project) checkFileNames(dir, base string) (ok bool) {
	entries, err := p.tree.List(dir)
	if err != nil {
		p.partial = true
		p.add(finding.FromError(dir, err))
		return false
	}
	for _, e := range entries {
		if e.Kind != source.Folder && finding.OneSlip(e.Name, base+".yaml") {
			p.partial = true
			p.add(fileError(path.Join(dir, e.Name), InvalidProject, "rename it to "+base+".yaml", "a "+base+" is not read from this file name"))
			return false
		}
	}
	return true
}

func (p *Project) addTemplates(files []parsed[Template], all *notes) {
	for _, file := range files {
		all.merge(file.notes)
		p.add(file.findings...)
		p.partial = p.partial || Failed(file.findings) && file.value == nil
		if file.value != nil {
			p.Templates = append(p.Templates, file.value)
		}
	}
	p.Templates = distinct(&p.findings, "template", p.Templates, func(t *Template) (string, Place) { return t.Metadata.Name, t.At("metadata") })
	slices.SortFunc(p.Templates, func(a, b *Template) int { return cmp.Compare(a.Metadata.Name, b.Metadata.Name) })
	for _, t := range p.Templates {
		p.templates[t.Metadata.Name] = t
		if path.Dir(t.Dir) != "templates" {
			all.signs.merge(signs{optIn: sign{"a nested template", manifest.Position{File: t.Dir}}})
		}
		for _, k := range t.Spec.Kustomizations {
			p.checkFolder(&p.findings, k.Place, "path", k.Dir)
		}
	}
}

// checkFolder reports a name that is no folder of the project, at a key of the place.
func (p *Project) checkFolder(findings *[]finding.Finding, at Place, key, dir string) {
	var problem, hint string
	switch kind := p.tree.Kind(dir); {
	case kind == source.Folder:
		return
	case !fs.ValidPath(dir):
		problem, hint = "is outside the project", "move the manifests into the project"
	case kind == source.Link:
		problem, hint = source.ErrLink.Error(), "name the folder that it points to"
	case kind == source.File:
		problem, hint = "is a file", "name the folder that holds it"
	default:
		var siblings []string
		entries, _ := p.tree.List(path.Dir(dir))
		for _, e := range entries {
			siblings = append(siblings, e.Name)
		}
		problem, hint = "does not exist", Suggest(path.Base(dir), siblings, "create the folder, or correct the path")
	}
	*findings = append(*findings, firstWritten(at.At(key), at).Report(finding.Error, InvalidPath, hint, "%s %s", dir, problem))
}

func (p *Project) addClusters(files []parsed[Cluster], all *notes) {
	for _, file := range files {
		all.merge(file.notes)
		if file.value == nil {
			p.partial = true
			p.add(file.findings...)
			continue
		}
		p.Clusters = append(p.Clusters, file.value)
		p.ofCluster[file.value] = file.findings
	}
	// Names that differ only in case would share an output folder on macOS and Windows.
	p.Clusters = distinct(&p.findings, "cluster", p.Clusters, func(c *Cluster) (string, Place) { return strings.ToLower(c.Name()), c.At("metadata") })
	coded := slices.DeleteFunc(slices.Clone(p.Clusters), func(c *Cluster) bool { return c.Code() == "" })
	distinct(&p.findings, "cluster code", coded, func(c *Cluster) (string, Place) { return c.Code(), c.At("metadata") })
	slices.SortFunc(p.Clusters, func(a, b *Cluster) int { return cmp.Compare(a.Name(), b.Name()) })
}

// addIgnored reports each key that has no effect once, where it first stands.
func (p *Project) addIgnored(ignored []finding.Finding) {
	seen := map[string]bool{}
	for _, f := range ignored {
		if !seen[f.Message] {
			seen[f.Message] = true
			p.add(f)
		}
	}
}

// checkUse reports a project without clusters, and the templates that no cluster lists.
func (p *Project) checkUse() {
	if len(p.Clusters) == 0 && !p.partial {
		p.add(fileError(File, InvalidProject, "describe one in clusters/NAME/cluster.yaml", "the project has no cluster"))
		return
	}
	if p.Dialect != OptIn || p.partial {
		return
	}
	used := map[string]bool{}
	for _, c := range p.Clusters {
		for _, e := range c.Spec.Templates {
			used[e.Template] = true
		}
	}
	for _, t := range p.Templates {
		if name := t.Metadata.Name; !used[name] {
			p.add(t.At("metadata", "name").Report(finding.Warning, UnusedTemplate,
				"list it under spec.templates of a cluster, or remove it", "no cluster uses the template %s", name))
		}
	}
}

func (p *Project) add(findings ...finding.Finding) { p.findings = append(p.findings, findings...) }

// Findings returns what is wrong with the project as a whole, but for its
// dependencies ([Project.CheckDependencies]). Those of one cluster come with its [Deployment].
func (p *Project) Findings() []finding.Finding { return slices.Clone(p.findings) }

// Failed reports whether any finding is an error.
func Failed(findings []finding.Finding) bool {
	return slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Severity == finding.Error })
}
