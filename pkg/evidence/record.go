package evidence

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// Recorder is a [Reader] that remembers what another one answered, refusals included.
type Recorder struct {
	Reader Reader

	mu   sync.Mutex
	seen map[manifest.ID]manifest.Object
}

// Get implements [Reader].
func (r *Recorder) Get(ctx context.Context, ref manifest.Ref) (manifest.Object, error) {
	object, err := r.Reader.Get(ctx, ref)
	r.note(ref.ID(), err, object)
	return object, err
}

// List implements [Reader].
func (r *Recorder) List(ctx context.Context, query Query) ([]manifest.Object, error) {
	objects, err := r.Reader.List(ctx, query)
	kept := objects
	if query.searches() {
		// The owners that matter are read again by name. This tells a search in vain from none.
		kept = []manifest.Object{{"apiVersion": "v1", "kind": "Status", "status": "Success", "message": "The owners were searched."}}
	}
	r.note(manifest.Ref{APIVersion: query.APIVersion, Kind: query.Kind, Name: query.Name}.ID(), err, kept...)
	return objects, err
}

func (r *Recorder) note(asked manifest.ID, err error, objects ...manifest.Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seen == nil {
		r.seen = map[manifest.ID]manifest.Object{}
	}
	for _, object := range objects {
		if object != nil {
			r.seen[object.ID()] = object
		}
	}
	if err != nil {
		r.seen[asked] = manifest.Object{
			"apiVersion": "v1", "kind": "Status", "reason": string(apierrors.ReasonForError(err)), "message": err.Error(),
			"details": map[string]any{"group": asked.Group, "kind": asked.Kind, "name": asked.Name},
		}
	}
}

// Save writes a change and what was read for it into a folder that it creates,
// and returns the arguments of the guard command that judge it again. Secrets, and
// values that may come from one, are replaced so that only their equality shows. What
// the verdict does not use of release records, Helm values and argocd-cm is left out.
func (r *Recorder) Save(dir string, change guard.Change, e guard.Evidence) ([]string, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var objects []manifest.Object
	for _, id := range slices.SortedFunc(maps.Keys(r.seen), manifest.ID.Compare) {
		objects = append(objects, needed(r.seen[id]))
	}
	hide := newRedactor(context.Background(), r.Reader, change, e)
	args := []string{"--now", e.Now.UTC().Format(time.RFC3339)}
	for _, file := range []struct {
		name    string
		objects []manifest.Object
	}{
		{"before", []manifest.Object{change.Before}},
		{"after", []manifest.Object{change.After}},
		{"source", sourcesOf(change.Object(), e)},
		{"objects", objects},
	} {
		items := []manifest.Object{}
		for _, object := range file.objects {
			if object != nil {
				items = append(items, hide.object(object, file.name == "objects"))
			}
		}
		if len(items) == 0 && file.name != "objects" {
			continue
		}
		data, err := json.MarshalIndent(manifest.Object{"apiVersion": "v1", "kind": "List", "items": items}, "", "  ")
		if err != nil {
			return nil, err
		}
		path := filepath.Join(dir, file.name+".json")
		if err := os.WriteFile(path, append(data, '\n'), 0o600); err != nil {
			return nil, err
		}
		args = append(args, "--"+file.name, path)
	}
	if change.Manager != "" {
		args = append(args, "--field-manager", change.Manager)
	}
	if change.Orphan {
		args = append(args, "--orphan")
	}
	for _, kind := range e.DataKinds {
		args = append(args, "--data-kind", kind)
	}
	if change.Subresource != "" {
		args = append(args, "--subresource", change.Subresource)
	}
	for _, w := range change.Described {
		for _, path := range w.Paths {
			args = append(args, "--field", path)
		}
	}
	return args, nil
}

// sourcesOf lists the manifests of an object and of its owners.
func sourcesOf(live manifest.Object, e guard.Evidence) (sources []manifest.Object) {
	for _, owner := range e.Owners {
		if owner.Source != nil && owner.Source.Object != nil && owner.Through == (manifest.Ref{}) {
			sources = append(sources, guard.Stored(owner.Source.Object, live))
		}
		if owner.Parent != nil {
			for _, source := range sourcesOf(owner.Object, *owner.Parent) {
				sources = append(sources, needed(source))
			}
		}
	}
	return sources
}
