package render

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// fileCopy is one copy operation of an ArtifactGenerator, which works much like cp -r.
type fileCopy struct {
	from        *source.Artifact
	pattern, to string
	exclude     []string
	strategy    string
}

const globCharacters = "*?[]"

func (c fileCopy) into(artifact *source.Artifact) error {
	to := source.Resolve(c.to)
	if c.strategy == "Extract" {
		artifact.AddForeign(to)
		return nil
	}
	if dir := c.foreign(); dir != "" {
		artifact.Copy(to, c.from, dir, nil)
		return nil
	}
	if !strings.ContainsAny(c.pattern, globCharacters) {
		name, base := path.Clean(c.pattern), "."
		kind := c.from.Kind(name)
		if kind == source.Missing {
			return fmt.Errorf("cannot copy %s: it %s", name, c.from.WhyMissing(name))
		}
		if kind == source.Folder {
			base = name
		}
		if kind == source.Folder || c.to == "" || strings.HasSuffix(c.to, "/") || artifact.Kind(to) == source.Folder {
			to = path.Join(to, path.Base(name))
		}
		if kind == source.File && c.excludes(name, base) {
			return nil
		}
		return c.one(artifact, to, name, base)
	}
	base := path.Dir(c.pattern[:strings.IndexAny(c.pattern, globCharacters)] + "x")
	matches := slices.DeleteFunc(glob(c.from, c.pattern), func(name string) bool { return c.excludes(name, base) })
	if len(matches) == 0 {
		return fmt.Errorf("no file to copy matches %s", c.pattern)
	}
	for _, name := range matches {
		// Only dir/** drops its folder. Every other pattern keeps the whole path.
		below := name
		if dir, ok := strings.CutSuffix(c.pattern, "/**"); ok {
			below = source.Rel(dir, name)
		}
		if err := c.one(artifact, path.Join(to, below), name, base); err != nil {
			return err
		}
	}
	return nil
}

// foreign gives a folder that is not at hand and that the pattern reaches into, or "".
func (c fileCopy) foreign() string {
	parts := strings.Split(path.Clean(c.pattern), "/")
	for _, dir := range append(c.from.ForeignBelow("."), ".") {
		depth := strings.Count(dir, "/") + 1
		if c.from.IsForeign(dir) && (dir == "." || depth < len(parts) && doublestar.MatchUnvalidated(path.Join(parts[:depth]...), dir)) {
			return dir
		}
	}
	return ""
}

func (c fileCopy) one(artifact *source.Artifact, to, name, base string) error {
	if c.strategy != "Merge" || artifact.Kind(to) != source.File || c.from.Kind(name) != source.File {
		artifact.Copy(to, c.from, name, func(name string) bool { return c.excludes(name, base) })
		return nil
	}
	below, err := readValues(artifact, to)
	if err != nil {
		return err
	}
	above, err := readValues(c.from, name)
	if err != nil {
		return err
	}
	merged, err := mergeValues(below, above).YAML()
	artifact.AddData(to, c.from.Origin(name)+" (merged)", merged)
	return err
}

func readValues(artifact *source.Artifact, name string) (manifest.Object, error) {
	content, err := artifact.Read(name)
	if err != nil {
		return nil, err
	}
	docs, err := manifest.Parse(artifact.Origin(name), content.Data)
	if err != nil || len(docs) == 0 {
		return nil, err
	}
	return docs[0].Object(manifest.Kubectl)
}

// mergeValues merges as Helm merges values files: mappings deeply, all else by replacing.
func mergeValues(below, above manifest.Object) manifest.Object {
	merged := manifest.Object{}
	maps.Copy(merged, below)
	for key, value := range above {
		if above.Map(key) != nil && below.Map(key) != nil {
			value = map[string]any(mergeValues(below.Map(key), above.Map(key)))
		}
		merged[key] = value
	}
	return merged
}

// excludes matches a name from the top, from the copied folder, and by its last part.
func (c fileCopy) excludes(name, base string) bool {
	return slices.ContainsFunc(c.exclude, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern, source.Rel(base, name)) ||
			!strings.Contains(pattern, "/") && doublestar.MatchUnvalidated(pattern, path.Base(name))
	})
}

// glob matches one folder level for each part of the pattern, so ** is no more than *.
func glob(artifact *source.Artifact, pattern string) []string {
	matches := []string{"."}
	for part := range strings.SplitSeq(path.Clean(pattern), "/") {
		var next []string
		for _, dir := range matches {
			for _, e := range artifact.List(dir) {
				if ok, _ := path.Match(part, e.Name); ok {
					next = append(next, path.Join(dir, e.Name))
				}
			}
		}
		matches = next
	}
	return matches
}
