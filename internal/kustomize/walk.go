package kustomize

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// Limits on one build, in which each use of a file counts.
const (
	maxLayers     = 5000
	maxLayerBytes = 16 << 20
	maxSteps      = 500_000
)

// maxHints is how many missing files of a build get a hint, as each is compared with its whole folder.
const maxHints = 100

// walk adds to the bundle all that a layer names, and records its steps.
func (b *Bundle) walk(l *layer, changed bool) {
	b.layers = append(b.layers, l)
	l.FixKustomization()
	b.openEnded = b.openEnded || len(l.Configurations)+len(l.Crds)+len(l.Generators)+len(l.Replacements)+len(l.Transformers)+len(l.Validators)+len(l.Vars) > 0
	changed = b.localise(l) || changed
	var local []string
	for i, entry := range l.Resources {
		if b.fileOrFolder(step{layer: l, list: resources, index: i}, entry) {
			local = append(local, entry)
		}
	}
	b.configuration(l)
	var localMaps []types.ConfigMapArgs
	for i, g := range l.ConfigMapGenerator {
		if b.generator(step{layer: l, list: configMaps, index: i}) {
			localMaps = append(localMaps, g)
		}
	}
	for i := range l.SecretGenerator {
		b.generator(step{layer: l, list: secrets, index: i})
	}
	b.plugins(l, generators, l.Generators)
	for i, entry := range l.Components {
		b.fileOrFolder(step{layer: l, list: components, index: i}, entry)
	}
	b.addEdits(l)
	b.plugins(l, transformers, l.Transformers)
	b.plugins(l, validators, l.Validators)
	for i, v := range l.Vars {
		b.steps = append(b.steps, step{layer: l, list: variables, index: i, copiesSecret: mayReadSecret(v.ObjRef.Kind, v.FieldRef.FieldPath)})
	}
	if changed || len(local) < len(l.Resources) || len(localMaps) < len(l.ConfigMapGenerator) {
		k := l.Kustomization
		k.Resources, k.ConfigMapGenerator = local, localMaps
		b.rewrite(l, k)
	}
}

func (b *Bundle) configuration(l *layer) {
	add := func(list string, entries []string) {
		for i, entry := range entries {
			s := step{layer: l, list: list, index: i}
			s.file = b.yamlFile(l, l.at(s.path()), entry)
			b.steps = append(b.steps, s)
		}
	}
	add(configurations, l.Configurations)
	add(crds, l.Crds)
	b.ownSchema = b.ownSchema || len(l.OpenAPI) > 0
	if entry, ok := l.OpenAPI["path"]; ok {
		b.yamlFile(l, l.at(manifest.Keys("openapi", "path")), entry)
	}
	if len(l.HelmCharts) > 0 {
		b.fail(BuildFailed, l.at(manifest.Keys("helmCharts")), "Flux does not run kustomize's helmCharts", "use a HelmRelease")
	}
}

// generator adds a generator's files, and reports whether it stays in the build.
// A new ConfigMap of remote files, such as dashboards, is left out like a remote resource.
func (b *Bundle) generator(s step) (stays bool) {
	args, _ := s.generator()
	stays = true
	for i, entry := range args.FileSources {
		_, file := splitFileSource(entry)
		at := s.layer.at(s.path().Key("files").Index(i))
		if isURL(file) && s.list == configMaps && !merges(args) {
			b.remote(s.layer, at, file, true)
			stays = false
		} else {
			b.usesAsText[b.file(s.layer, at, file)]++
		}
	}
	for i, entry := range args.EnvSources {
		b.file(s.layer, s.layer.at(s.path().Key("envs").Index(i)), entry)
	}
	if stays {
		b.steps = append(b.steps, s)
	} else {
		b.lacks = append(b.lacks, lack{s.layer, manifest.Sum(asJSON(args), b.generatorDigest(s))})
	}
	return stays
}

// splitFileSource splits a generator's "key=file" or "file".
func splitFileSource(entry string) (key, file string) {
	if key, file, ok := strings.Cut(entry, "="); ok {
		return key, file
	}
	return path.Base(entry), entry
}

func (b *Bundle) addEdits(l *layer) {
	add := func(list string, index int, file, inline string) {
		s := step{layer: l, list: list, index: index}
		if file != "" {
			s.file = b.yamlFile(l, l.at(s.path()), file)
		} else {
			b.inlineWithinLimits(l.at(s.path()), inline)
		}
		s.copiesSecret = list == replacements && b.copiesSecret(l.Replacements[index], s.file)
		b.steps = append(b.steps, s)
	}
	for i, patch := range l.PatchesStrategicMerge {
		if isInline(string(patch)) {
			add(mergePatches, i, "", string(patch))
		} else {
			add(mergePatches, i, string(patch), "")
		}
	}
	for i, patch := range l.Patches {
		add(patches, i, patch.Path, patch.Patch)
	}
	if l.changesIdentity() {
		l.scope().renames = append(l.scope().renames, len(b.steps))
	}
	if l.changesIdentity() || len(l.Labels)+len(l.CommonLabels)+len(l.CommonAnnotations) > 0 {
		b.steps = append(b.steps, step{layer: l, list: settings})
	}
	for i, patch := range l.PatchesJson6902 {
		add(jsonPatches, i, patch.Path, patch.Patch)
	}
	for i := range l.Replicas {
		b.steps = append(b.steps, step{layer: l, list: replicas, index: i})
	}
	for i := range l.Images {
		b.steps = append(b.steps, step{layer: l, list: images, index: i})
	}
	for i, replacement := range l.Replacements {
		add(replacements, i, replacement.Path, "")
	}
}

// isInline tells YAML from a file name, in the lists that take either.
func isInline(entry string) bool {
	return !isRemote(entry) && (strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{"))
}

// resolve finds what an entry names, and reports it if the build cannot have that.
func (b *Bundle) resolve(l *layer, at place, entry string, isResource bool) (string, source.Kind) {
	name := path.Join(l.dir, entry)
	switch {
	case isURL(entry):
		b.remote(l, at, entry, isResource)
	case path.IsAbs(entry) || name == ".." || strings.HasPrefix(name, "../"):
		b.fail(OutsidePath, at, entry+" lies outside the source, where Flux cannot read", "")
	case b.artifact.IsForeign(name):
		b.foreign(l, at, entry, name, isResource)
	case l.leavesClone(name, b.artifact.Kind(name)):
		b.fail(OutsidePath, at, entry+" lies outside what kustomize lets a remote base read", "")
	case b.artifact.Kind(name) == source.Missing:
		b.missing(at, entry, name)
	default:
		return name, b.artifact.Kind(name)
	}
	return "", source.Missing
}

func (b *Bundle) missing(at place, entry, name string) {
	why := b.artifact.WhyMissing(name)
	// A value of a Secret may have been listed as its file.
	if at.field.HasPrefix(manifest.Keys(secrets)) && (strings.Contains(entry, "=") || path.Ext(entry) == "") {
		entry = "the file of this entry"
	}
	if why != source.NotThere || len(b.problems) >= maxHints {
		b.fail(MissingPath, at, entry+" "+why, "")
		return
	}
	// The slip is in the first part of the name that does not exist.
	first := name
	for b.artifact.Kind(path.Dir(first)) == source.Missing {
		first = path.Dir(first)
	}
	siblings := b.listings.Get(folderKey{b.artifact, path.Dir(first)}, func() (names []string) {
		for _, e := range b.artifact.List(path.Dir(first)) {
			names = append(names, e.Name)
		}
		return names
	})
	hint := ""
	if near := finding.Closest(path.Base(first), siblings); near != "" {
		hint = fmt.Sprintf("did you mean %s instead of %s?", near, path.Base(first))
	}
	b.fail(MissingPath, at, entry+" "+why, hint)
}

// file adds the file that an entry names and returns its name, or "" if that fails.
func (b *Bundle) file(l *layer, at place, entry string) string {
	name, kind := b.resolve(l, at, entry, false)
	if kind == source.Folder {
		b.fail(MissingPath, at, entry+" is a folder, but must be a file", "")
	}
	if kind != source.File || !b.include(name, at) {
		return ""
	}
	return name
}

// yamlFile is like file, for one that kustomize parses.
func (b *Bundle) yamlFile(l *layer, at place, entry string) string {
	name := b.file(l, at, entry)
	if name == "" || !b.withinLimits(name) {
		return ""
	}
	return name
}

// fileOrFolder adds an entry that may name a kustomization, and reports whether it is at hand.
func (b *Bundle) fileOrFolder(s step, entry string) bool {
	l, at := s.layer, s.layer.at(s.path())
	if isRemote(entry) {
		b.remote(l, at, entry, s.list == resources)
		return false
	}
	name, kind := b.resolve(l, at, entry, s.list == resources)
	switch kind {
	case source.File:
		s.file = b.yamlFile(l, at, entry)
		b.checkSeparators(s.file)
		b.steps = append(b.steps, s)
	case source.Folder:
		child := &layer{dir: name, parent: l, depth: l.depth + 1, entry: len(b.steps), component: s.list == components}
		if s.list == resources || s.list == components {
			s.child = child
		}
		b.steps = append(b.steps, s)
		b.enter(child, at, entry)
	default:
		return false
	}
	return true
}

func (b *Bundle) enter(l *layer, at place, entry string) {
	for user := l.parent; user != nil; user = user.parent {
		if source.Within(l.dir, user.dir) {
			b.fail(IncludeCycle, at, fmt.Sprintf("%s leads back to %s, so the kustomization includes itself", entry, user.dir), "")
			return
		}
	}
	if len(b.layers) >= maxLayers || b.layerBytes > maxLayerBytes || len(b.steps) > maxSteps {
		if !b.failed {
			b.fail(BuildFailed, at, fmt.Sprintf("the build uses more than %d kustomization files, or more than %d MiB or %d entries of them",
				maxLayers, maxLayerBytes>>20, maxSteps), "look for a base that is included many times over")
		}
		return
	}
	// The faults of a folder are reported once.
	if b.failed && slices.ContainsFunc(source.KustomizationFiles(b.artifact, l.dir), func(name string) bool { return b.uses[name] > 0 }) {
		return
	}
	if b.open(l, at, l.Unmarshal) {
		b.walk(l, false)
	}
}
