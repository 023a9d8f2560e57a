package kustomize

import (
	"fmt"
	"path"
	"regexp"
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

// The library has no switch against the network, so it must never see a reference that these match.
var (
	// urlForm matches all that it would hand to its HTTP client, wherever it reads a file.
	urlForm = regexp.MustCompile(`(?i)^https?:`)
	// remoteForm also matches all that it would hand to git, where it takes a folder.
	remoteForm = regexp.MustCompile(`(?i)^(git::)?((https?|ssh|file):|[a-z][a-z0-9-]*@|github\.com[/:])`)
)

func isURL(reference string) bool { return urlForm.MatchString(reference) }

func isRemote(reference string) bool { return remoteForm.MatchString(reference) }

// clonePrefix starts the name of the folder at which something remote is mounted.
const clonePrefix = ".remote-"

// lack is something that a layer names, and that is not at hand. The layer is nil for the top folder.
type lack struct {
	layer  *layer
	digest manifest.Digest
}

// Remotes lists the URLs whose files the build has read.
func (b *Bundle) Remotes() []string { return b.mounted }

// Bases gives the place of each URL that the build lists under resources or components.
func (b *Bundle) Bases(t Tracer) map[string]manifest.Position {
	if len(b.bases) == 0 {
		return nil
	}
	positions := make(map[string]manifest.Position, len(b.bases))
	for url, at := range b.bases {
		positions[url] = b.site(t, at).Position
	}
	return positions
}

func (b *Bundle) noteBases(l *layer, list string, entries []string) {
	for i, entry := range entries {
		if _, seen := b.bases[entry]; !seen && isRemote(entry) && !b.isLocalFile(l, entry) {
			b.bases[entry] = l.at(manifest.Keys(list).Index(i))
		}
	}
}

// isLocalFile reports whether an entry that looks remote is a file, such as app@v2.yaml. The library tries that first.
func (b *Bundle) isLocalFile(l *layer, entry string) bool {
	return !isURL(entry) && b.artifact.Kind(path.Join(l.dir, entry)) == source.File
}

// LacksRemotes reports whether the build names something that is not in its artifact.
func (b *Bundle) LacksRemotes() bool { return b.partial || b.skipped }

// localise mounts each remote entry of a layer that is at hand, points the entry
// at the mount, and reports whether there was one.
func (b *Bundle) localise(l *layer) (changed bool) {
	b.noteBases(l, resources, l.Resources)
	b.noteBases(l, components, l.Components)
	entry := func(url *string) {
		if isRemote(*url) && b.isLocalFile(l, *url) {
			*url, changed = "./"+*url, true // or the library would turn to git if it cannot read the file
		}
		if b.remotes == nil || !isRemote(*url) {
			return
		}
		artifact, within, _ := b.remotes(*url)
		if artifact == nil {
			return
		}
		b.mounted = append(b.mounted, *url)
		mount := fmt.Sprintf("%s%.8x", clonePrefix, manifest.Sum(*url))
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
			if key, url := splitFileSource(file); isURL(url) {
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

// leavesClone reports whether a layer of a remote base names a file outside its own folder, or a
// folder outside its repository. The library refuses both, whatever its options.
func (l *layer) leavesClone(name string, kind source.Kind) bool {
	clone, _, _ := strings.Cut(l.dir, "/")
	switch {
	case !strings.HasPrefix(clone, clonePrefix):
		return false
	case strings.HasPrefix(name, clonePrefix) && !source.Within(clone, name): // a URL, once it is mounted
		return false
	case kind == source.File:
		return !source.Within(l.dir, name)
	}
	return !source.Within(clone, name)
}

// remote notes a URL that is not at hand.
func (b *Bundle) remote(l *layer, at place, url string, isResource bool) {
	p := b.lack(l, at, withoutCredentials(url)+" is not in this repository", isResource)
	b.problems = append(b.problems, b.explainRemote(p, url))
}

// foreign notes an entry that leads to a name in a folder whose content is not at hand.
func (b *Bundle) foreign(l *layer, at place, entry, name string, isResource bool) {
	folder, _ := b.artifact.Foreign(name)
	p := b.lack(l, at, entry+" "+folder.Why, isResource)
	p.hint = folder.Hint
	b.problems = append(b.problems, p)
}

func (b *Bundle) lack(l *layer, at place, what string, isResource bool) problem {
	b.lacks = append(b.lacks, lack{l, manifest.Sum(what)})
	if isResource {
		b.partial = true
		return problem{code: RemoteBase, at: at, message: what + ", so its objects are not checked"}
	}
	b.skipped = true
	return problem{code: RemoteBase, at: at, message: what + ", so the Kustomization is not rendered"}
}

var credentials = regexp.MustCompile(`://[^/@]*@`)

func withoutCredentials(url string) string { return credentials.ReplaceAllString(url, "://") }

// explainRemote adds to a problem what is known of why a URL is not at hand.
func (b *Bundle) explainRemote(p problem, url string) problem {
	if b.remotes == nil {
		return p
	}
	_, _, why := b.remotes(url)
	if p.hint = why.Hint; why.Failure != "" {
		p.code, p.message = FetchFailed, why.Failure
	}
	return p
}
