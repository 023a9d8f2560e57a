package kustomize

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// maxLayers is how many kustomization files one build may use, each use counted.
const maxLayers = 5000

// remoteForm matches all that the library would hand to its HTTP client or to
// git. It has no switch for that, so it must never see such a reference.
var remoteForm = regexp.MustCompile(`(?i)^(git::)?((https?|ssh|file):|[a-z][a-z0-9-]*@|github\.com[/:])`)

func isRemote(reference string) bool { return remoteForm.MatchString(reference) }

// walk adds to the bundle all that a layer names, and records its steps.
func (b *Bundle) walk(l *layer, changed bool) {
	b.layers = append(b.layers, l)
	l.FixKustomization()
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
	b.edits(l)
	b.plugins(l, transformers, l.Transformers)
	b.plugins(l, validators, l.Validators)
	for i := range l.Vars {
		b.steps = append(b.steps, step{layer: l, list: variables, index: i})
	}
	if len(localMaps) < len(l.ConfigMapGenerator) {
		// What is left out must still count in the bundle's digest.
		b.files[l.file+".whole"], changed = b.files[l.file], true
	}
	if changed || len(local) < len(l.Resources) {
		k := l.Kustomization
		k.Resources, k.ConfigMapGenerator = local, localMaps
		b.rewrite(l, k)
	}
}

func (b *Bundle) configuration(l *layer) {
	for i, entry := range l.Configurations {
		b.yamlFile(l, l.at(manifest.Keys("configurations").Index(i)), entry)
	}
	for i, entry := range l.Crds {
		b.yamlFile(l, l.at(manifest.Keys("crds").Index(i)), entry)
	}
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
		if isRemote(file) && s.list == configMaps && (args.Behavior == "" || args.Behavior == "create") {
			b.remote(at, file, true)
			stays = false
		} else {
			b.file(s.layer, at, file)
		}
	}
	for i, entry := range args.EnvSources {
		b.file(s.layer, s.layer.at(s.path().Key("envs").Index(i)), entry)
	}
	if stays {
		b.steps = append(b.steps, s)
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

func (b *Bundle) edits(l *layer) {
	add := func(list string, index int, file, inline string) {
		s := step{layer: l, list: list, index: index}
		if file != "" {
			s.file = b.yamlFile(l, l.at(s.path()), file)
		} else if err := checkAliases("", []byte(inline)); err != nil {
			b.fail(finding.Malformed, l.at(s.path()), "patch: "+err.Message, "")
		}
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
	for i, patch := range l.PatchesJson6902 {
		add(jsonPatches, i, patch.Path, patch.Patch)
	}
	b.steps = append(b.steps, step{layer: l, list: otherTransforms})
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
	case isRemote(entry):
		b.remote(at, entry, isResource)
	case path.IsAbs(entry) || name == ".." || strings.HasPrefix(name, "../"):
		b.fail(OutsidePath, at, entry+" lies outside the source, where Flux cannot read", "")
	case b.artifact.IsForeign(name):
		b.remote(at, entry, isResource)
	case b.artifact.Kind(name) == source.Missing:
		b.missing(at, entry, name)
	default:
		return name, b.artifact.Kind(name)
	}
	return "", source.Missing
}

func (b *Bundle) remote(at place, entry string, isResource bool) {
	message := withoutCredentials(entry) + " is not in this repository, so "
	if isResource {
		b.partial, message = true, message+"its objects are not checked"
	} else {
		b.skipped, message = true, message+"the Kustomization is not rendered"
	}
	b.problems = append(b.problems, b.explainRemote(problem{code: RemoteBase, at: at, message: message}, entry))
}

var credentials = regexp.MustCompile(`://[^/@]*@`)

func withoutCredentials(url string) string { return credentials.ReplaceAllString(url, "://") }

func (b *Bundle) missing(at place, entry, name string) {
	// The slip is in the first part of the name that does not exist.
	first := name
	for b.artifact.Kind(path.Dir(first)) == source.Missing {
		first = path.Dir(first)
	}
	var siblings []string
	for _, e := range b.artifact.List(path.Dir(first)) {
		siblings = append(siblings, e.Name)
	}
	why, hint := b.artifact.WhyMissing(name), ""
	if near := finding.Closest(path.Base(first), siblings); near != "" && why == source.NotThere {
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
	if err := checkAliases(b.artifact.Origin(name), b.files[name].Data); err != nil {
		b.fail(finding.Malformed, place{position: err.Position}, err.Message, "")
		return ""
	}
	return name
}

// fileOrFolder adds an entry that may name a kustomization, and reports whether it is at hand.
func (b *Bundle) fileOrFolder(s step, entry string) bool {
	l, at := s.layer, s.layer.at(s.path())
	name, kind := b.resolve(l, at, entry, s.list == resources)
	switch kind {
	case source.File:
		s.file = b.yamlFile(l, at, entry)
		b.checkSeparators(s.file)
		b.steps = append(b.steps, s)
	case source.Folder:
		b.steps = append(b.steps, s)
		b.enter(&layer{dir: name, parent: l, component: s.list == components}, at, entry)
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
	if len(b.layers) >= maxLayers {
		if !b.failed {
			b.fail(BuildFailed, at, fmt.Sprintf("the build uses more than %d kustomization files", maxLayers), "")
		}
		return
	}
	if b.open(l, at, l.Unmarshal) {
		b.walk(l, false)
	}
}
