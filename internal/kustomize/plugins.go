package kustomize

import (
	"encoding/json"
	"path"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// plugins adds the entries of generators, transformers or validators, and the
// files that their configurations name in turn.
func (b *Bundle) plugins(l *layer, list string, entries []string) {
	for i, entry := range entries {
		s := step{layer: l, list: list, index: i}
		configs, err := b.pluginConfigs(s, entry)
		if err != nil {
			b.fail(finding.Malformed, l.at(s.path()), "cannot read the plugin's configuration: "+shorten(err), "")
		}
		for _, config := range configs {
			b.plugin(l, l.at(s.path()), config)
		}
	}
}

func (b *Bundle) pluginConfigs(s step, entry string) ([]manifest.Object, error) {
	if isInline(entry) {
		b.steps = append(b.steps, s)
		if err := checkAliases("", []byte(entry)); err != nil {
			return nil, err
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
	return run(b.contents(), name, b.ownSchema)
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

// plugin adds the files that a built-in plugin reads. Plugins decode their
// configuration as JSON does, where the case of a key does not matter.
func (b *Bundle) plugin(l *layer, at place, config manifest.Object) {
	if config.APIVersion() != "builtin" {
		b.fail(BuildFailed, at, "Flux runs only kustomize's built-in plugins, not "+config.Kind(), "")
		return
	}
	var fields struct {
		Path, TargetFilePath, Patch, Patches, Env string
		Paths, Files, Envs                        []string
		Replacements                              []struct{ Path string }
	}
	// A field of another type is left empty here, and refused by its plugin before it reads anything.
	_ = json.Unmarshal([]byte(asJSON(config)), &fields)
	parsed := append([]string{fields.Path, fields.TargetFilePath, fields.Patch, fields.Patches}, fields.Paths...)
	for _, replacement := range fields.Replacements {
		parsed = append(parsed, replacement.Path)
	}
	for _, entry := range parsed {
		if err := checkAliases("", []byte(entry)); err != nil {
			b.fail(finding.Malformed, at, "patch: "+err.Message, "")
		} else if entry != "" && !isInline(entry) && entry != fields.Patch && entry != fields.Patches || isRemote(entry) {
			b.yamlFile(l, at, entry)
		}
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
}
