package kustomize

import (
	"cmp"
	"crypto/sha256"
	"path"
	"strconv"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/keelson/keelson/internal/memo"
	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// The codes of a build's problems, besides [finding.Malformed].
const (
	MissingPath  finding.Code = "missing-path"
	OutsidePath  finding.Code = "path-outside-source"
	IncludeCycle finding.Code = "include-cycle"
	BuildFailed  finding.Code = "build-failed"
	RemoteBase   finding.Code = "remote-base"
)

// Bundle is everything that one build reads.
type Bundle struct {
	artifact *source.Artifact
	remotes  Remotes
	top      *layer
	layers   []*layer
	steps    []step
	files    map[string]source.Content
	// uses counts the entries that name each file, and usesAsText those among them that a generator takes whole.
	uses, usesAsText map[string]int
	// aliasBytes has each file that the library parses, and what aliases add to it. Inline text counts under "".
	aliasBytes map[string]int
	// layerBytes is the size of the kustomization files, each use counted.
	layerBytes int
	// bases has the first place of each URL under resources or components.
	bases map[string]place
	// mounted has the URLs whose files are at hand, and lacks what is not.
	mounted  []string
	lacks    []lack
	problems []problem
	// failed: Flux would refuse the build. skipped: something remote would shape
	// it. partial: it only lacks the objects of remote resources.
	failed, skipped, partial    bool
	ownSchema, skipSecretCopies bool
	// openEnded is set if one of the steps is.
	openEnded bool
	// readsFolderName is set if a plugin may take the name of its folder as a value.
	readsFolderName bool

	// runPlugins builds a folder whose output configures plugins, and pluginFolders has its results.
	runPlugins    func(files map[string][]byte, dir string) ([]manifest.Object, error)
	pluginFolders memo.Map[string, output[manifest.Object]]

	*shared

	documents memo.Map[string, []manifest.Document]
	origins   func() originIndex
	edits     func() editIndex
}

type problem struct {
	code          finding.Code
	at            place
	message, hint string
}

func (b *Bundle) fail(code finding.Code, at place, message, hint string) {
	b.failed = true
	b.problems = append(b.problems, problem{code, at, message, hint})
}

func newBundle(artifact *source.Artifact, spec Spec) *Bundle {
	b := &Bundle{
		shared: cmp.Or(spec.shared, new(shared)), artifact: artifact, remotes: spec.Remotes, skipSecretCopies: spec.SkipSecretCopies,
		files: map[string]source.Content{}, uses: map[string]int{}, usesAsText: map[string]int{}, aliasBytes: map[string]int{},
		bases: map[string]place{},
	}
	b.origins, b.edits = sync.OnceValue(b.indexOrigins), sync.OnceValue(b.indexEdits)
	return b
}

// collect gathers the bundle of one Flux Kustomization.
func collect(artifact *source.Artifact, spec Spec) *Bundle {
	b := newBundle(artifact, spec)
	b.runPlugins = func(files map[string][]byte, dir string) ([]manifest.Object, error) {
		return runInWorker(request{Files: files, Dir: dir}, b.weigh(files).limits())
	}
	dir := source.Resolve(spec.Fields.Text("path"))
	at := place{spec: manifest.Keys("path")}
	switch {
	case artifact.IsForeign(dir):
		b.foreign(nil, at, dir, dir, false)
		return b
	case artifact.Kind(dir) == source.Missing:
		b.missing(at, "path "+spec.Fields.Text("path"), dir)
		return b
	case artifact.Kind(dir) == source.File:
		b.fail(MissingPath, at, "path "+spec.Fields.Text("path")+" is a file, but must be a folder", "")
		return b
	}
	if b.top = b.openTop(dir, at); b.top != nil {
		b.edit(b.top, spec)
		b.walk(b.top, true)
	}
	return b
}

// openTop reads or generates the top kustomization file. Flux reads this one
// leniently and writes it again, so unknown keys do no harm here.
func (b *Bundle) openTop(dir string, at place) *layer {
	l := &layer{dir: dir, entry: noStep}
	l.APIVersion, l.Kind = types.KustomizationVersion, types.KustomizationKind
	if len(source.KustomizationFiles(b.artifact, dir)) == 0 {
		l.generated, l.file = true, path.Join(dir, konfig.DefaultKustomizationFileName())
		if l.Resources = scan(b.artifact, dir, dir); len(l.Resources) == 0 {
			l.Namespace = "_placeholder" // kustomize refuses a file that says nothing
		}
		return l
	}
	if !b.open(l, at, func(data []byte) error { return yaml.Unmarshal(data, &l.Kustomization) }) {
		return nil
	}
	if len(l.Resources) == 0 {
		l.BuildMetadata = []string{types.OriginAnnotations}
	}
	return l
}

// open finds a layer's kustomization file and decodes it.
func (b *Bundle) open(l *layer, at place, decode func([]byte) error) bool {
	files := source.KustomizationFiles(b.artifact, l.dir)
	switch {
	case len(files) == 0:
		b.fail(MissingPath, at, "folder "+l.dir+" has no kustomization.yaml", "add one, or list the folder's files instead")
		return false
	case len(files) > 1:
		b.fail(BuildFailed, place{position: manifest.Position{File: b.artifact.Origin(files[1]), Line: 1}},
			"folder "+l.dir+" has more than one kustomization file", "keep only "+path.Base(files[0]))
		return false
	}
	l.file = files[0]
	if !b.include(l.file, at) || !b.withinLimits(l.file) {
		return false
	}
	original, _ := b.artifact.Read(l.file) // the bundle's may have been rewritten
	b.layerBytes += len(original.Data) + b.aliasBytes[l.file]
	if err := decode(original.Data); err != nil {
		b.failed = true
		b.problems = append(b.problems, b.explainKustomization(l, err))
		return false
	}
	return b.checkKind(l, at)
}

// checkKind reports a kustomization file whose kind or apiVersion the library refuses.
func (b *Bundle) checkKind(l *layer, at place) bool {
	fixed := types.Kustomization{TypeMeta: l.TypeMeta}
	fixed.FixKustomization()
	faults := fixed.EnforceFields()
	switch isComponent := fixed.Kind == types.ComponentKind; {
	case len(faults) > 0 && (isComponent || fixed.Kind == types.KustomizationKind):
		b.fail(finding.Malformed, l.at(manifest.Keys("apiVersion")), faults[0], "")
	case len(faults) > 0:
		b.fail(finding.Malformed, l.at(manifest.Keys("kind")), faults[0]+", not "+strconv.Quote(fixed.Kind), "")
	case l.parent == nil:
		return true
	case l.component && !isComponent:
		b.fail(BuildFailed, at, l.dir+" is listed under components, but is a Kustomization", "list it under resources, or give it kind: Component")
	case !l.component && isComponent:
		b.fail(BuildFailed, at, l.dir+" is a Component", "list it under components")
	case l.CheckEmpty() != nil:
		b.fail(finding.Malformed, l.at(nil), "the kustomization file is empty, which kustomize refuses", "add resources: []")
	default:
		return true
	}
	return false
}

// withinLimits reports a file that is too large for the library to parse, as it has no limits of its own.
func (b *Bundle) withinLimits(name string) bool {
	added, checked := b.aliasBytes[name]
	if !checked {
		var err error
		if added, err = manifest.AliasBytes(b.artifact.Origin(name), b.files[name].Data); err != nil {
			f := finding.FromError(b.artifact.Origin(name), err)
			b.fail(finding.Malformed, place{position: f.Position}, f.Message, "")
			added = -1
		}
		b.aliasBytes[name] = added
	}
	return added >= 0
}

// inlineWithinLimits is like withinLimits, for YAML that is written in a string.
func (b *Bundle) inlineWithinLimits(at place, text string) bool {
	added, err := manifest.AliasBytes("", []byte(text))
	if err != nil {
		b.fail(finding.Malformed, at, "patch: "+finding.FromError("", err).Message, "")
	}
	b.aliasBytes[""] += added
	return err == nil
}

// include adds a file of the artifact to the bundle.
func (b *Bundle) include(name string, at place) bool {
	content, err := b.artifact.Read(name)
	if err != nil {
		b.fail(BuildFailed, at, err.Error(), "")
		return false
	}
	b.uses[name]++
	if _, seen := b.files[name]; !seen {
		b.files[name] = content
	}
	return true
}

// rewrite replaces a layer's file with the given content.
func (b *Bundle) rewrite(l *layer, k types.Kustomization) {
	data := encode(k)
	b.files[l.file] = source.Content{Data: data, Digest: sha256.Sum256(data)}
}

// placeholder keeps kustomize from refusing a file that lists nothing.
var placeholder = &types.ObjectMeta{Name: "kustomization"}

// encode writes a kustomization file that kustomize accepts even if it lists nothing.
func encode(k types.Kustomization) []byte {
	if len(k.Resources) == 0 && k.MetaData == nil {
		k.MetaData = placeholder
	}
	data, _ := yaml.Marshal(k) // plain data, which always encodes
	return data
}

func (b *Bundle) contents() map[string][]byte {
	files := make(map[string][]byte, len(b.files))
	for name, content := range b.files {
		files[name] = content.Data
	}
	return files
}

// parse gives the documents of a file as the user wrote it, as far as they can be read.
func (b *Bundle) parse(name string) []manifest.Document {
	return b.documents.Get(name, func() []manifest.Document {
		content, _ := b.artifact.Read(name)
		docs, _ := manifest.Parse(b.artifact.Origin(name), content.Data)
		return docs
	})
}
