package batch

import (
	"fmt"
	"hash/maphash"

	"github.com/keelson/keelson/pkg/finding"
	"github.com/keelson/keelson/pkg/manifest"
)

// sighting is one place where an object is written.
type sighting struct {
	object manifest.Ref
	at     manifest.Position
}

// repeats finds objects that come more than once. It keeps a few words for each object, as there may be millions.
type repeats struct {
	seeds [2]maphash.Seed
	first map[[2]uint64]firstSighting
	files []string
	found []repeat
}

type firstSighting struct {
	file, line int32
	repeat     int32 // the index in found, from 1
}

type repeat struct {
	second sighting
	first  manifest.Position
	times  int
}

func (r *repeats) add(s sighting) {
	if r.first == nil {
		r.first, r.seeds = map[[2]uint64]firstSighting{}, [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}
	}
	id := s.object.ID()
	key := [2]uint64{maphash.Comparable(r.seeds[0], id), maphash.Comparable(r.seeds[1], id)}
	first, seen := r.first[key]
	switch {
	case !seen:
		if len(r.files) == 0 || r.files[len(r.files)-1] != s.at.File {
			r.files = append(r.files, s.at.File)
		}
		first = firstSighting{file: int32(len(r.files) - 1), line: int32(s.at.Line)}
	case first.repeat == 0:
		r.found = append(r.found, repeat{s, manifest.Position{File: r.files[first.file], Line: int(first.line)}, 2})
		first.repeat = int32(len(r.found))
	default:
		r.found[first.repeat-1].times++
	}
	r.first[key] = first
}

func (r *repeats) findings() []finding.Finding {
	findings := make([]finding.Finding, len(r.found))
	for i, repeat := range r.found {
		findings[i] = finding.Finding{
			Severity: finding.Warning, Code: RepeatedObject, Position: repeat.second.at, Object: repeat.second.object,
			Message: fmt.Sprintf("this object is in the input %d times, first at %s", repeat.times, repeat.first),
			Hint:    "applied together, the last replaces the others",
		}
	}
	return findings
}
