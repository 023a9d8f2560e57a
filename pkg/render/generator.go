package render

import (
	"context"
	"path"
	"regexp"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// keyOf names an artifact by its recipe and the artifacts that it is made from.
func keyOf(recipe any, name string, parts []*source.Artifact) manifest.Digest {
	values := []any{recipe, name}
	for _, part := range parts {
		values = append(values, part.Serial())
	}
	return manifest.Sum(values...)
}

// generated assembles an ExternalArtifact, if an ArtifactGenerator makes it.
func (v *View) generated(ctx context.Context, id manifest.ID, depth int) (resolved, bool) {
	for _, generator := range v.List(generatorGroup, "ArtifactGenerator") {
		if generator.Ref.Namespace != id.Namespace {
			continue
		}
		spec := generator.Data.Map("spec")
		from := func(alias string) resolved {
			for _, ref := range spec.Maps("sources") {
				if ref.Text("alias") == alias {
					return v.resolve(ctx, SourceID(ref, id.Namespace), depth+1)
				}
			}
			return resolved{severity: finding.Error, code: ArtifactFailed, message: "no source has the alias " + alias,
				culprit: generator.Ref.ID(), field: manifest.Keys("spec", "sources")}
		}
		for _, fill := range placeholders(spec.Text("pathPattern"), from) {
			for i, output := range spec.Maps("artifacts") {
				if strings.ToLower(fill.Replace(output.Text("name"))) == id.Name {
					at := manifest.Keys("spec", "artifacts").Index(i).Key("copy")
					return v.assemble(generator.Ref.ID(), at, output.Maps("copy"), fill, from), true
				}
			}
		}
	}
	return resolved{}, false
}

// placeholders gives, for each folder that a pathPattern such as
// "@repo/apps/{app}" matches, the values of its {names}.
func placeholders(pattern string, from func(alias string) resolved) []*strings.Replacer {
	if pattern == "" {
		return []*strings.Replacer{strings.NewReplacer()}
	}
	alias, folders := splitAlias(pattern)
	artifact := from(alias).artifact
	if artifact == nil {
		return nil
	}
	names := placeholder.FindAllString(folders, -1)
	form, err := regexp.Compile("^" + placeholder.ReplaceAllString(strings.NewReplacer(`\{`, "{", `\}`, "}").Replace(regexp.QuoteMeta(path.Clean(folders))), "([^/]+)") + "$")
	if err != nil {
		return nil
	}
	var fills []*strings.Replacer
	for _, name := range glob(artifact, placeholder.ReplaceAllString(folders, "*")) {
		if values := form.FindStringSubmatch(name); values != nil && artifact.Kind(name) == source.Folder {
			var pairs []string
			for i, placeholder := range names {
				pairs = append(pairs, placeholder, values[i+1])
			}
			fills = append(fills, strings.NewReplacer(pairs...))
		}
	}
	return fills
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

// splitAlias splits "@alias/path".
func splitAlias(text string) (alias, rest string) {
	alias, rest, _ = strings.Cut(strings.TrimPrefix(text, "@"), "/")
	return alias, rest
}

func (v *View) assemble(generator manifest.ID, at manifest.Path, entries []manifest.Object, fill *strings.Replacer, from func(string) resolved) resolved {
	copies := make([]fileCopy, len(entries))
	parts := make([]*source.Artifact, len(entries))
	var recipe []any
	for i, entry := range entries {
		alias, pattern := splitAlias(fill.Replace(entry.Text("from")))
		_, to := splitAlias(fill.Replace(entry.Text("to")))
		part := from(alias)
		if part.artifact == nil {
			return part
		}
		parts[i], copies[i] = part.artifact, fileCopy{part.artifact, pattern, to, entry.Texts("exclude"), entry.Text("strategy")}
		recipe = append(recipe, entry, pattern, to)
	}
	return v.pass.renderer.generated.Get(keyOf(recipe, generator.String()+at.String(), parts), func() resolved {
		artifact := source.NewArtifact()
		for i, c := range copies {
			if err := c.into(artifact); err != nil {
				return resolved{severity: finding.Error, code: ArtifactFailed, message: err.Error(), culprit: generator, field: at.Index(i).Key("from")}
			}
		}
		return resolved{artifact: artifact.WithoutDefaultExclusions()}
	})
}
