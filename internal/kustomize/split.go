package kustomize

import (
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/resid"
)

// split knows which members of a build can shape each other. It refers to each by its index.
type split struct {
	members []*member
	// groups are sets of members that the library must see together: those that one
	// generator, count of replicas or patch without a target names, and those of one identity.
	groups [][]int
	// byID has the members that may end with an identity, less its hash.
	byID map[resid.ResId][]int
	// byName has the members that have had a name, and to which a reference can be updated.
	byName map[sighting][]int
	// byOrigin has members that start in a namespace. Whether there is one decides
	// how the library reads a reference with that namespace, so one is enough.
	byOrigin map[sighting][]int
	// namespaces has those in which members end.
	namespaces map[string]bool
}

// sighting is a word, and the namespace in which the member ends, or anyNamespace.
type sighting struct{ word, namespace string }

const anyNamespace = ""

func newSplit(members []*member) *split {
	s := &split{
		members: members, byID: map[resid.ResId][]int{}, namespaces: map[string]bool{},
		byName: map[sighting][]int{}, byOrigin: map[sighting][]int{},
	}
	byEdit := map[*edit][]int{}
	for i, m := range members {
		if m.history == nil {
			continue
		}
		for _, e := range m.edits {
			if e.target == nil && e.list != settings && e.list != images {
				byEdit[e] = append(byEdit[e], i)
			}
		}
		if !m.merges {
			s.index(i, m)
		}
	}
	s.groups = slices.AppendSeq(slices.Collect(maps.Values(byEdit)), maps.Values(s.byID))
	for number, group := range s.groups {
		for _, i := range group {
			members[i].bound = append(members[i].bound, number)
		}
	}
	return s
}

func (s *split) index(i int, m *member) {
	last := m.history.last()
	s.byID[withoutHash(last)] = append(s.byID[withoutHash(last)], i)
	s.namespaces[last.Namespace] = true
	for _, namespace := range []string{last.Namespace, anyNamespace} {
		if m.canBeReferred() {
			for _, name := range m.history.names() {
				key := sighting{name, namespace}
				s.byName[key] = append(s.byName[key], i)
			}
		}
		key := sighting{m.history[0].Namespace, namespace}
		if known := s.byOrigin[key]; len(known) == 0 || s.members[known[len(known)-1]].mayVanish() {
			s.byOrigin[key] = append(known, i)
		}
	}
}

// batch is some members, and all others that can shape them.
type batch struct {
	// own has the members whose result counts, and all has the others too.
	own    []int
	all    map[int]bool
	groups map[int]bool
}

// add adds a member with its groups, and returns those that were new.
func (s *split) add(to *batch, i int) (added []int) {
	for queue := []int{i}; len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !to.all[next] {
			to.all[next], added = true, append(added, next)
			for _, group := range s.members[next].bound {
				if !to.groups[group] {
					to.groups[group], queue = true, append(queue, s.groups[group]...)
				}
			}
		}
	}
	return added
}

// batches divides the members. It reports false if that saves no time, as when all refer to all.
func (s *split) batches(size int) ([]*batch, bool) {
	var batches []*batch
	done, pairs := make([]bool, len(s.members)), 0
	for next := 0; next < len(s.members); {
		b := &batch{all: map[int]bool{}, groups: map[int]bool{}}
		for ; next < len(s.members) && len(b.own) < size; next++ {
			if !done[next] {
				b.own = append(b.own, s.add(b, next)...)
			}
		}
		for _, i := range b.own {
			done[i] = true
			s.addReferred(b, i)
		}
		pairs += len(b.all) * len(b.all)
		if pairs >= max(len(s.members)*len(s.members), fewestBatched*fewestBatched) {
			return nil, false
		}
		batches = append(batches, b)
	}
	return batches, true
}

// addReferred adds all that a member may refer to, and returns those that were new.
// What they refer to in turn does not matter, as it does not change their names.
func (s *split) addReferred(to *batch, i int) (added []int) {
	m := s.members[i]
	if m.history == nil || len(s.byName) == 0 {
		return nil
	}
	words := m.mentions()
	namespaces, seen := s.visibleFrom(m, words), map[string]bool{}
	for ; len(words) > 0; words = words[1:] {
		if seen[words[0]] {
			continue
		}
		seen[words[0]] = true
		for _, namespace := range namespaces {
			key := sighting{words[0], namespace}
			for _, other := range s.byName[key] {
				// A reference that is updated is then looked up again, as one to another kind.
				last := s.members[other].history.last()
				added, words = append(added, s.add(to, other)...), append(words, last.Name, last.Namespace)
			}
			for _, other := range s.byOrigin[key] {
				added = append(added, s.add(to, other)...)
			}
		}
	}
	return added
}

// visibleFrom gives the namespaces of the objects that a member can refer to.
func (s *split) visibleFrom(m *member, words []string) []string {
	id := m.history.last()
	if id.IsClusterScoped() {
		return []string{anyNamespace}
	}
	namespaces := []string{id.Namespace, resid.TotallyNotANamespace}
	if id.Kind == "RoleBinding" { // its subjects may be anywhere
		for _, word := range words {
			if s.namespaces[word] {
				namespaces = append(namespaces, word)
			}
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// complete adds all that any member of a batch may refer to, so that it fails only if the whole build does.
func (s *split) complete(b *batch) {
	for queue := slices.Collect(maps.Keys(b.all)); len(queue) > 0; queue = queue[1:] {
		queue = append(queue, s.addReferred(b, queue[0])...)
	}
}

// subset gives the steps and documents that build a batch.
func (s *split) subset(b *batch) subset {
	chosen := subset{texts: map[int][]byte{}}
	steps := map[int]bool{}
	for _, i := range slices.Sorted(maps.Keys(b.all)) {
		m := s.members[i]
		steps[m.step] = true
		if m.text != nil {
			chosen.texts[m.step] = append(chosen.texts[m.step], m.text...)
		}
		for _, e := range m.edits {
			steps[e.number] = true
		}
	}
	chosen.steps = slices.Sorted(maps.Keys(steps))
	return chosen
}
