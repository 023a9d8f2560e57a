package expand

import (
	"slices"
	"sync"

	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// locator points a field of a chart's object at the inline value that it most
// likely came from: an equal one whose path ends alike. Else it points at the release's name.
type locator struct {
	owner  *render.Owner
	inline func() map[ending][]manifest.Path
}

// ending is a value with the last key of its path.
type ending struct {
	key   string
	value manifest.Digest
}

func endingOf(path manifest.Path, value any) ending {
	for _, step := range slices.Backward(path) {
		if !step.InList {
			return ending{step.Key, manifest.Sum(value)}
		}
	}
	return ending{}
}

func newLocator(owner *render.Owner) locator {
	return locator{owner, sync.OnceValue(func() map[ending][]manifest.Path {
		paths := map[ending][]manifest.Path{}
		indexValues(paths, nil, map[string]any(owner.Spec().Map("values")))
		return paths
	})}
}

func indexValues(paths map[ending][]manifest.Path, at manifest.Path, value any) {
	if len(at) > 0 {
		end := endingOf(at, value)
		paths[end] = append(paths[end], at)
	}
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			indexValues(paths, at.Key(key), item)
		}
	case []any:
		for i, item := range value {
			indexValues(paths, at.Index(i), item)
		}
	}
}

func (l locator) of(data manifest.Object) func(manifest.Path) render.Site {
	return func(field manifest.Path) render.Site {
		wanted, _ := field.In(data)
		best, longest := nameField, 0
		for _, path := range l.inline()[endingOf(field, wanted)] {
			if shared := sharedEnd(path, field); shared > longest {
				best, longest = slices.Concat(valuesField, path), shared
			} else if shared == longest {
				best = nameField
			}
		}
		return l.owner.Locate(best)
	}
}

// sharedEnd counts the keys in which two paths end alike.
func sharedEnd(a, b manifest.Path) (keys int) {
	for i := 1; i <= min(len(a), len(b)) && a[len(a)-i].Key == b[len(b)-i].Key; i++ {
		if !a[len(a)-i].InList {
			keys++
		}
	}
	return keys
}
