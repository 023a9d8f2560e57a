package fleet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/render"
)

// maxCycleNames is how many objects of a cycle a message names.
const maxCycleNames = 20

// cycles gives one finding for each group of objects that all wait for each other.
func cycles(objects []*render.Object, waits map[*render.Object][]wait) []finding.Finding {
	search := componentSearch{waits: waits, depth: map[*render.Object]int{}}
	for _, object := range objects {
		search.visit(object)
	}
	var findings []finding.Finding
	for _, component := range search.found {
		if cycle := shortestCycle(component, waits); cycle != nil {
			findings = append(findings, cycleFinding(cycle, len(component)))
		}
	}
	return findings
}

// componentSearch finds strongly connected components by Tarjan's algorithm.
type componentSearch struct {
	waits map[*render.Object][]wait
	stack []*render.Object
	// depth is the place in stack of each visited object, or -1 once its component is found.
	depth map[*render.Object]int
	found [][]*render.Object
}

// visit returns the lowest place in the stack that the object leads to.
func (s *componentSearch) visit(object *render.Object) int {
	if depth, visited := s.depth[object]; visited {
		if depth < 0 {
			return len(s.stack)
		}
		return depth
	}
	own := len(s.stack)
	s.depth[object], s.stack = own, append(s.stack, object)
	lowest := own
	for _, w := range s.waits[object] {
		lowest = min(lowest, s.visit(w.on))
	}
	if lowest == own {
		for _, member := range s.stack[own:] {
			s.depth[member] = -1
		}
		s.found, s.stack = append(s.found, slices.Clone(s.stack[own:])), s.stack[:own]
	}
	return lowest
}

// shortestCycle gives the shortest way from a component's first object back to it, if there is one.
func shortestCycle(component []*render.Object, waits map[*render.Object][]wait) []wait {
	start := component[0]
	unreached := make(map[*render.Object]bool, len(component))
	for _, object := range component {
		unreached[object] = true
	}
	reachedBy := map[*render.Object]wait{}
	for queue := []*render.Object{start}; len(queue) > 0 && unreached[start]; queue = queue[1:] {
		for _, w := range waits[queue[0]] {
			if unreached[w.on] {
				unreached[w.on], reachedBy[w.on] = false, w
				queue = append(queue, w.on)
			}
		}
	}
	if unreached[start] {
		return nil
	}
	cycle := []wait{reachedBy[start]}
	for from := cycle[0].from; from != start; from = reachedBy[from].from {
		cycle = append(cycle, reachedBy[from])
	}
	slices.Reverse(cycle)
	return cycle
}

// cycleFinding reports a cycle that is part of a component of the given size.
func cycleFinding(cycle []wait, size int) finding.Finding {
	// It is reported at its last dependsOn: parents alone cannot form a cycle.
	last := len(cycle) - 1
	for last > 0 && !cycle[last].field.HasPrefix(dependsOn) {
		last--
	}
	cycle = slices.Concat(cycle[last:], cycle[:last])
	var names []string
	for _, w := range cycle[:min(len(cycle), maxCycleNames)] {
		name := w.from.Ref.Name
		if !w.field.HasPrefix(dependsOn) {
			name += " (wait: true)"
		}
		names = append(names, name)
	}
	if more := len(cycle) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("(%d more)", more))
	}
	first := cycle[0]
	f := first.from.Finding(finding.Error, DependencyCycle, first.field,
		"these wait for each other forever: "+strings.Join(append(names, first.from.Ref.Name), " -> "))
	if size > len(cycle) {
		f.Hint = fmt.Sprintf("this is one of several cycles among %d objects; check again once it is broken", size)
	}
	return f
}
