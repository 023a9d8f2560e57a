package kustomize

import (
	"fmt"
	"path"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/source"
)

// FetchFailed is the code for something remote that was asked for and could not be downloaded.
const FetchFailed finding.Code = "fetch-failed"

// Remotes finds what a kustomization names by URL, as a path within an
// artifact, without using the network. If it is not at hand, the artifact is nil.
type Remotes func(url string) (artifact *source.Artifact, path string, why source.Unavailable)

// LacksRemotes reports whether the build names something that is not in its artifact.
func (b *Bundle) LacksRemotes() bool { return b.partial || b.skipped }

// localise mounts each remote entry of a layer that is at hand, points the entry
// at the mount, and reports whether there was one.
func (b *Bundle) localise(l *layer) (changed bool) {
	entry := func(url *string) {
		if b.remotes == nil || !isRemote(*url) {
			return
		}
		artifact, within, _ := b.remotes(*url)
		if artifact == nil {
			return
		}
		mount := fmt.Sprintf(".remote-%.8x", manifest.Sum(*url))
		if b.artifact.Kind(mount) == source.Missing {
			b.artifact = b.artifact.Mount(mount, artifact)
		}
		up := ""
		if l.dir != "." {
			up = strings.Repeat("../", strings.Count(l.dir, "/")+1)
		}
		*url, changed = up+path.Join(mount, source.Resolve(within)), true
	}
	lists := [][]string{l.Resources, l.Components, l.Crds, l.Configurations, l.Generators, l.Transformers, l.Validators}
	for _, g := range l.ConfigMapGenerator {
		lists = append(lists, g.EnvSources)
		for i, file := range g.FileSources {
			if key, url := splitFileSource(file); isRemote(url) {
				entry(&url)
				g.FileSources[i] = key + "=" + url
			}
		}
	}
	for _, list := range lists {
		for i := range list {
			entry(&list[i])
		}
	}
	for i := range l.PatchesStrategicMerge {
		entry((*string)(&l.PatchesStrategicMerge[i]))
	}
	for i := range l.Patches {
		entry(&l.Patches[i].Path)
	}
	for i := range l.PatchesJson6902 {
		entry(&l.PatchesJson6902[i].Path)
	}
	if url, ok := l.OpenAPI["path"]; ok {
		entry(&url)
		l.OpenAPI["path"] = url
	}
	return changed
}

// explainRemote adds to a problem what is known of why a URL is not at hand.
func (b *Bundle) explainRemote(p problem, url string) problem {
	if b.remotes == nil || !isRemote(url) {
		return p
	}
	_, _, why := b.remotes(url)
	if p.hint = why.Hint; why.Failure != "" {
		p.code, p.message = FetchFailed, why.Failure
	}
	return p
}
