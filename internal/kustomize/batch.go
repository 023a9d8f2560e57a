package kustomize

import (
	"context"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/keelson/keelson/internal/parallel"
	"github.com/keelson/keelson/pkg/manifest"
)

// The library compares each object with all others, several times. So it gets a
// large build in batches, each with the objects and edits that can shape its own.
const (
	batchSize = 32
	// fewestBatched is the number of objects from which that is faster.
	fewestBatched = 4 * batchSize
)

// outcome is what the library gave for some files.
type outcome struct {
	objects []manifest.Object
	err     error
	// failed is a part of the build that gives err.
	failed subset
}

// runFiles builds the bundle from its own files, or from those with schemas taken out.
func (b *Bundle) runFiles(files map[string][]byte) outcome {
	fs, chosen := newMemoryFS(files), b.everyStep()
	if b.skipSecretCopies {
		chosen.steps = slices.DeleteFunc(chosen.steps, func(number int) bool { return b.steps[number].copiesSecret })
		fs = b.view(fs, chosen)
	} else if b.weigh(files).objects >= fewestBatched {
		if out, ok := b.runBatches(fs, batchSize); ok {
			return out
		}
	}
	objects, err := fs.run(b.top.dir, b.ownSchema)
	return outcome{objects, err, chosen}
}

// runBatches reports false unless batches give what one build would.
func (b *Bundle) runBatches(files memoryFS, size int) (outcome, bool) {
	if !b.allowsBatches() {
		return outcome{}, false
	}
	members, ok := b.membersOf(files.files)
	if !ok {
		return outcome{}, false
	}
	run := func(chosen subset) outcome {
		objects, err := b.view(files, chosen).run(b.top.dir, false)
		return outcome{objects, err, chosen}
	}
	// What cannot be read may be any object, so nothing can be said of the others.
	if i := slices.IndexFunc(members, func(m *member) bool { return m.malformed }); i >= 0 {
		out := run(subset{steps: []int{members[i].step}})
		return out, out.err != nil
	}
	s := newSplit(members)
	batches, ok := s.batches(size)
	if !ok {
		return outcome{}, false
	}
	outcomes := make([]outcome, len(batches))
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	_ = parallel.Each(ctx, len(batches), func(i int) {
		if outcomes[i] = run(s.subset(batches[i])); outcomes[i].err != nil {
			s.complete(batches[i])
			outcomes[i] = run(s.subset(batches[i]))
		}
		if outcomes[i].err != nil {
			cancel()
		}
	})
	if i := slices.IndexFunc(outcomes, func(out outcome) bool { return out.err != nil }); i >= 0 {
		return outcomes[i], true
	}
	if idle := b.idleSteps(members); len(idle.steps) > 0 {
		if out := run(idle); out.err != nil {
			return out, true
		}
	}
	objects, ok := s.join(batches, outcomes)
	return outcome{objects: objects}, ok
}

// idleSteps gives the steps that touch no object. They can still fail.
func (b *Bundle) idleSteps(members []*member) subset {
	used := make([]bool, len(b.steps))
	use := func(number int) {
		for ; number >= 0 && !used[number]; number = b.steps[number].layer.entry {
			used[number] = true
		}
	}
	for _, m := range members {
		use(m.step)
		for _, e := range m.edits {
			use(e.number)
		}
	}
	return subset{steps: slices.DeleteFunc(b.everyStep().steps, func(number int) bool { return used[number] })}
}

// join puts the batches' own objects in order. It reports false if an object is not of exactly one member.
func (s *split) join(batches []*batch, outcomes []outcome) ([]manifest.Object, bool) {
	objects := make([]manifest.Object, len(s.members))
	for n, b := range batches {
		built := map[resid.ResId]manifest.Object{}
		for _, object := range outcomes[n].objects {
			id := withoutHash(idOf(object.Ref()))
			if len(s.byID[id]) != 1 || built[id] != nil {
				return nil, false
			}
			built[id] = object
		}
		for _, i := range b.own {
			if m := s.members[i]; m.history != nil && !m.merges {
				objects[i] = built[withoutHash(m.history.last())]
			}
		}
	}
	return slices.DeleteFunc(objects, func(object manifest.Object) bool { return object == nil }), true
}
