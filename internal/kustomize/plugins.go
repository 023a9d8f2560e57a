package kustomize

import (
	"path"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// plugins adds the entries of generators, transformers or validators, and the
// files that their configurations name in turn.
func (b *Bundle) plugins(l *layer, list string, entries []string) {
	for i, entry := range entries {
		s := step{layer: l, list: list, index: i}
		number := len(b.steps)
		configs, err := b.pluginConfigs(s, entry)
		if err != nil {
			b.fail(finding.Malformed, l.at(s.path()), "cannot read the plugin's configuration: "+shorten(err), "")
		}
		for _, config := range configs {
			if b.plugin(l, l.at(s.path()), config) {
				b.steps[number].copiesSecret = true
			}
		}
	}
}

func (b *Bundle) pluginConfigs(s step, entry string) ([]manifest.Object, error) {
	if isInline(entry) {
		b.steps = append(b.steps, s)
		if !b.inlineWithinLimits(s.layer.at(s.path()), entry) {
			return nil, nil
		}
		return readObjects([]byte(entry))
	}
	steps := len(b.steps)
	if !b.fileOrFolder(s, entry) || b.failed || b.skipped {
		return nil, nil
	}
	name := path.Join(s.layer.dir, entry)
	if b.artifact.Kind(name) == source.File {
		return readObjects(b.files[name].Data)
	}
	// A folder's output is the configuration. Its steps add no objects to the build.
	b.steps = b.steps[:steps+1]
	b.skipped = b.skipped || b.partial
	out := b.pluginFolders.Get(name, func() output[manifest.Object] {
		objects, err := b.runPlugins(b.contents(), name)
		return output[manifest.Object]{objects, err}
	})
	return out.objects, out.err
}

func readObjects(data []byte) ([]manifest.Object, error) {
	docs, err := manifest.Parse("", data)
	if err != nil {
		return nil, err
	}
	var objects []manifest.Object
	for _, doc := range unwrapLists(docs) {
		object, err := doc.Object(manifest.Kustomize)
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// plugin adds the files that a built-in plugin reads, and reports whether it may copy a Secret's data.
// Plugins decode their configuration as JSON does, where the case of a key does not matter.
func (b *Bundle) plugin(l *layer, at place, config manifest.Object) (copiesSecret bool) {
	if config.APIVersion() != "builtin" {
		b.fail(BuildFailed, at, "Flux runs only kustomize's built-in plugins, not "+config.Kind(), "")
		return false
	}
	var fields struct {
		Path, TargetFilePath, Patch, Patches, Env, Value string
		Paths, Files, Envs                               []string
		Replacements                                     []types.ReplacementField
	}
	// A field of another type is left empty here, and refused by its plugin before it reads anything.
	_ = yaml.Unmarshal([]byte(asJSON(config)), &fields)
	if config.Kind() == "ValueAddTransformer" && strings.TrimSpace(fields.Value) == "" {
		b.readFolderName(l, at)
	}
	b.inlineWithinLimits(at, fields.Patch)
	b.inlineWithinLimits(at, fields.Patches)
	for _, entry := range append(fields.Paths, fields.Path, fields.TargetFilePath) {
		if isInline(entry) {
			b.inlineWithinLimits(at, entry)
		} else if entry != "" {
			b.yamlFile(l, at, entry)
		}
	}
	for _, replacement := range fields.Replacements {
		var file string
		if replacement.Path != "" {
			file = b.yamlFile(l, at, replacement.Path)
		}
		copiesSecret = b.copiesSecret(replacement, file) || copiesSecret
	}
	for _, entry := range append(fields.Envs, fields.Env) {
		if entry != "" {
			b.file(l, at, entry)
		}
	}
	for _, entry := range fields.Files {
		_, file := splitFileSource(entry)
		b.file(l, at, file)
	}
	return copiesSecret
}

// readFolderName notes a ValueAddTransformer that has no value, and so takes the name of its folder.
func (b *Bundle) readFolderName(l *layer, at place) {
	b.readsFolderName = true
	if l.dir == "." || path.Dir(l.dir) == "." && strings.HasPrefix(l.dir, clonePrefix) {
		b.fail(BuildFailed, at, "the ValueAddTransformer takes its folder's name, which at the top of a source changes with every reconcile", "give it a value")
	}
}
