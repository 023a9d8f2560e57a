package kustomize

import (
	"bytes"
	"slices"
	"time"

	"github.com/keelson/keelson/internal/worker"
)

// weight is a rough measure of a build, from its text alone. Each use of a file counts.
type weight struct {
	objects int
	// entries counts the keys and items of all files, and editEntries those that can be written into every object.
	entries, editEntries int
	// keyPairs is at least the number of pairs of keys that share a mapping.
	keyPairs int
	// layers counts the kustomization files, and edits the passes over the objects.
	layers, edits int
	// written counts each file once.
	written struct{ objects, entries, edits int }
}

// So much YAML, and so much text that is not parsed, costs about as much as one key or item.
const entryBytes, textBytes = 64, 1024

func countEntries(data []byte) int {
	return bytes.Count(data, []byte("\n")) + bytes.Count(data, []byte(",")) + len(data)/entryBytes
}

func countObjects(data []byte) int { return bytes.Count(data, []byte("metadata")) }

// countKeyPairs takes each document for one mapping.
func countKeyPairs(data []byte, entries int, aliasFree bool) (pairs int) {
	if entries < wideDocument || !aliasFree {
		return entries * entries / 2
	}
	for body := range pieces(data) {
		n := min(countEntries(body), entries)
		pairs += n * n / 2
	}
	return pairs
}

func (b *Bundle) weigh(files map[string][]byte) weight {
	w := weight{layers: len(b.layers)}
	entries, objects := make(map[string]int, len(files)), make(map[string]int, len(files))
	for name, data := range files {
		entries[name], objects[name] = countEntries(data)+b.aliasBytes[name]/entryBytes, countObjects(data)
		if b.usesAsText[name] > 0 && b.usesAsText[name] == b.uses[name] {
			entries[name], objects[name] = len(data)/textBytes, 0
		}
		w.entries += max(b.uses[name], 1) * entries[name]
		w.written.objects += objects[name]
		w.keyPairs += max(b.uses[name], 1) * countKeyPairs(data, entries[name], b.aliasBytes[name] == 0)
	}
	const objectsInLayer = 10 // an overlay stands for the objects of its base
	firstUse := map[string]*layer{}
	for _, l := range slices.Backward(b.layers) {
		firstUse[l.dir] = l
		w.edits = max(w.edits, l.depth)
		w.editEntries += max(0, entries[l.file]-len(l.Resources)*2) + b.aliasBytes[""]/entryBytes
	}
	w.written.objects += objectsInLayer * len(firstUse)
	for _, s := range b.steps {
		if s.list != resources && firstUse[s.layer.dir] == s.layer {
			w.written.edits++
		}
		switch s.list {
		case resources:
			w.objects += objects[s.file]
			w.written.entries += max(0, entries[s.file]-b.aliasBytes[s.file]/entryBytes) / max(b.uses[s.file], 1)
		case configMaps, secrets:
			w.objects++
		case images:
			w.edits += 8 // its name is compiled for each container
		default:
			w.edits++
			w.editEntries += entries[s.file]
		}
	}
	return w
}

// isLight reports whether the library cannot need more than a few seconds, or much memory.
func (w weight) isLight() bool {
	objects, entries, editEntries, edits := float64(w.objects), float64(w.entries), float64(w.editEntries), float64(w.edits)
	// It compares objects with each other after an edit, copies an edit into each object,
	// searches lists for the items of a patch, and compares the keys of a mapping with each other.
	microseconds := (edits+1)*(objects*objects+entries) + 10*objects*editEntries + entries*editEntries/2 + float64(w.keyPairs)/100 +
		20*entries + 2000*float64(w.layers)
	return microseconds < 5e6
}

// limits allow several times what a build of the written objects and edits takes, but nothing for what it makes of them.
func (w weight) limits() worker.Limits {
	const least, most = 4 * time.Second, 2 * time.Minute
	objects, entries, edits := float64(w.written.objects), float64(w.written.entries), float64(w.written.edits)
	microseconds := objects*objects*(5+edits/2) + entries*(12+5*edits)
	return worker.Limits{
		CPU:    least + time.Duration(min(microseconds*float64(time.Microsecond), float64(most-least))),
		Memory: worker.DefaultMemory + int64(w.written.objects)<<15 + int64(w.written.entries)<<9,
	}
}
