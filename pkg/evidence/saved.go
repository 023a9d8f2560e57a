package evidence

import (
	"context"
	"fmt"
	"os"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// Saved is a [Reader] of objects that stand for a cluster. A Status among them,
// as [Recorder] writes for a refused read, makes reading what it names fail.
type Saved []manifest.Object

// Load reads the objects in YAML or JSON files and folders. Lists are opened.
func Load(paths ...string) (Saved, error) {
	docs, err := loadDocuments(paths)
	if err != nil {
		return nil, err
	}
	saved := make(Saved, len(docs))
	for i, doc := range docs {
		if saved[i], err = doc.Object(manifest.Kubectl); err != nil {
			return nil, err
		}
		if ref := saved[i].Ref(); ref.APIVersion == "" || ref.Kind == "" {
			return nil, &manifest.Error{Position: doc.Position(), Message: "expected an object with apiVersion and kind"}
		}
	}
	return saved, nil
}

// LoadWrite reads the object before a write and after it. A file that is not named gives nil.
func LoadWrite(beforeFile, afterFile string) (before, after manifest.Object, err error) {
	if before, err = loadObject(beforeFile); err != nil {
		return nil, nil, err
	}
	if after, err = loadObject(afterFile); err != nil || before == nil || after == nil {
		return before, after, err
	}
	if after.Namespace() == "" && before.Namespace() != "" {
		after = after.With(before.Namespace(), "metadata", "namespace")
	}
	if before.ID() != after.ID() {
		return nil, nil, fmt.Errorf("%s holds %s, but %s holds %s; a write keeps an object's identity", beforeFile, before.Ref(), afterFile, after.Ref())
	}
	return before, after, nil
}

func loadObject(path string) (manifest.Object, error) {
	if path == "" {
		return nil, nil
	}
	objects, err := Load(path)
	if err != nil {
		return nil, err
	}
	if len(objects) != 1 {
		return nil, fmt.Errorf("%s: expected one object, and found %d", path, len(objects))
	}
	return guard.Stored(objects[0], nil), nil
}

func loadDocuments(paths []string) ([]manifest.Document, error) {
	var all []manifest.Document
	for _, path := range paths {
		for file, err := range manifest.Files(path) {
			if err != nil {
				return nil, err
			}
			data, err := os.ReadFile(file)
			if err != nil {
				return nil, err
			}
			docs, err := manifest.Parse(file, data)
			if err != nil {
				return nil, err
			}
			for _, doc := range docs {
				all = append(all, doc.Objects()...)
			}
		}
	}
	return all, nil
}

// Get implements [Reader].
func (s Saved) Get(ctx context.Context, ref manifest.Ref) (manifest.Object, error) {
	if ref.Name == "" {
		return nil, nil
	}
	objects, err := s.List(ctx, Query{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name})
	if len(objects) == 0 {
		return nil, err
	}
	return objects[len(objects)-1], nil
}

// List implements [Reader].
func (s Saved) List(_ context.Context, query Query) ([]manifest.Object, error) {
	var found []manifest.Object
	var err error
	group, _ := manifest.SplitAPIVersion(query.APIVersion)
	for _, object := range s {
		if query.Matches(object) {
			found = append(found, object)
		}
		about := object.Map("details")
		if object.Kind() == "Status" && about.Text("group") == group && about.Text("kind") == query.Kind && about.Text("name") == query.Name {
			err = &apierrors.StatusError{ErrStatus: metav1.Status{Reason: metav1.StatusReason(object.Text("reason")), Message: object.Text("message")}}
		}
	}
	if found != nil {
		return found, nil
	}
	return nil, err
}

// LoadSources reads files and folders that hold what the owners' sources declare, as built or rendered.
func LoadSources(paths ...string) (Sources, error) {
	for _, path := range paths {
		// A build that failed leaves such a file, and passing over it would quietly weaken the verdict.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
			return nil, fmt.Errorf("%s is empty, so it cannot be a source; did the command that wrote it fail?", path)
		}
	}
	docs, err := loadDocuments(paths)
	for _, doc := range docs {
		if err == nil {
			_, err = doc.Object(manifest.Kubectl)
		}
	}
	return func(_ context.Context, _ guard.Owner, id manifest.ID) (*guard.Source, error) {
		doc, object := declaredIn(docs, id)
		if object == nil {
			return nil, nil // the files may be the source of another owner
		}
		return &guard.Source{Object: object, Name: "the source", Locate: func(path manifest.Path) (at, setAt manifest.Position) {
			return doc.Locate(path), setAt
		}}, nil
	}, err
}

// sameObject compares a manifest with a live object. The manifest may leave the
// namespace to its owner, or have one although its kind does not.
func sameObject(declared, live manifest.ID) (same, exact bool) {
	exact = declared == live
	if declared.Namespace == "" || live.Namespace == "" {
		declared.Namespace = live.Namespace
	}
	return declared == live, exact
}

// declaredIn finds an object's manifest.
func declaredIn(docs []manifest.Document, id manifest.ID) (found manifest.Document, object manifest.Object) {
	for _, list := range docs {
		for _, doc := range list.Objects() {
			ref := manifest.Ref{
				APIVersion: doc.Field("apiVersion").Text(), Kind: doc.Field("kind").Text(),
				Namespace: doc.Field("metadata", "namespace").Text(), Name: doc.Field("metadata", "name").Text(),
			}
			if same, exact := sameObject(ref.ID(), id); exact || same && object == nil {
				found = doc
				object, _ = doc.Object(manifest.Kubectl)
			}
		}
	}
	return found, object
}
