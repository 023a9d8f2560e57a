package live

import (
	"context"
	"encoding/hex"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/keelson/keelson/internal/mask"
	"github.com/keelson/keelson/pkg/advice"
	"github.com/keelson/keelson/pkg/evidence"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// subject is a live object with its owners, and the secrets that may be in it.
type subject struct {
	live     manifest.Object
	kind     Kind
	evidence guard.Evidence
	masker   *mask.Live
}

func (c *Cluster) subject(ctx context.Context, t Target) (*subject, error) {
	live, kind, err := c.read(ctx, t)
	if err != nil {
		return nil, err
	}
	s := &subject{live: live, kind: kind, evidence: c.Gatherer.Gather(ctx, guard.Change{Before: live, After: live})}
	holders, complete := evidence.ReadSecrets(ctx, c.reader, s.evidence)
	s.masker = mask.Of(live.Ref(), append(holders, live)...)
	s.masker.Blind = s.masker.Blind || !complete
	return s, nil
}

func (s *subject) version() string { return s.live.Text("metadata", "resourceVersion") }

func (s *subject) isSecret() bool { return s.live.ID().Is("", "Secret") }

// editable leaves out what the server and other clients keep up by themselves.
func editable(object manifest.Object) manifest.Object {
	object = object.Without("status").Without("metadata", "annotations", guard.LastAppliedAnnotation)
	for _, key := range []string{"managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"} {
		object = object.Without("metadata", key)
	}
	if len(object.Map("metadata", "annotations")) == 0 {
		object = object.Without("metadata", "annotations")
	}
	return object
}

// shown gives what may be seen of a state of the object.
func (s *subject) shown(object manifest.Object) manifest.Object {
	object = editable(object)
	var sensitive []manifest.Path
	for key := range object.Map("metadata", "annotations") {
		if s.isSecret() && evidence.MayCopySecret(key) {
			sensitive = append(sensitive, manifest.Keys("metadata", "annotations", key))
		}
	}
	shown, _ := s.masker.Values(map[string]any(object), sensitive).(map[string]any)
	return shown
}

func (s *subject) yaml(object manifest.Object) (string, error) {
	if object == nil {
		return "", nil
	}
	text, err := s.shown(object).YAML()
	return string(text), err
}

// basis changes with all that an editor shows, and not with the status.
func (s *subject) basis() string {
	digest := manifest.Sum(s.live.Text("metadata", "uid"), s.shown(s.live))
	return hex.EncodeToString(digest[:16])
}

// edited reads an edit of what was shown, and puts back the values that were hidden in it.
func (s *subject) edited(text string) (manifest.Object, error) {
	docs, err := manifest.Parse("manifest", []byte(text))
	if err != nil {
		return nil, invalid("%v", err)
	}
	if len(docs) != 1 {
		return nil, invalid("the manifest must be one YAML document, and is %d", len(docs))
	}
	object, err := docs[0].Object(manifest.Kubectl)
	if err != nil {
		return nil, invalid("%v", err)
	}
	if object.Ref() != s.live.Ref() {
		return nil, invalid("an edit cannot change the apiVersion, kind, namespace or name of %s", s.live.Ref())
	}
	restored, err := restore(nil, map[string]any(editable(object)), map[string]any(s.shown(s.live)), map[string]any(editable(s.live)))
	fields, _ := restored.(map[string]any)
	return fields, err
}

// restore takes the real value wherever an edit has left the shown one. It refuses
// a mask that was moved or partly changed, which would be stored as it reads.
func restore(at manifest.Path, edited, shown, actual any) (any, error) {
	if reflect.DeepEqual(edited, shown) {
		return actual, nil
	}
	var err error
	switch edited := edited.(type) {
	case map[string]any:
		was, _ := shown.(map[string]any)
		is, _ := actual.(map[string]any)
		out := make(map[string]any, len(edited))
		for key, value := range edited {
			if out[key], err = restore(at.Key(key), value, was[key], is[key]); err != nil {
				return nil, err
			}
		}
		return out, nil
	case []any:
		was, _ := shown.([]any)
		is, _ := actual.([]any)
		out := make([]any, len(edited))
		for i, item := range edited {
			var shownItem, actualItem any
			if j := counterpart(edited, i, was); j >= 0 {
				shownItem, actualItem = was[j], is[j]
			}
			if out[i], err = restore(at.Index(i), item, shownItem, actualItem); err != nil {
				return nil, err
			}
		}
		return out, nil
	case string:
		if text, _ := actual.(string); strings.Contains(edited, render.Hidden) && !strings.Contains(text, render.Hidden) {
			return nil, invalid("%s has %s, which stands for a hidden value: leave the field as it was, or write its whole value", at, render.Hidden)
		}
	}
	return edited, nil
}

// counterpart finds the one shown item that an edited one was: by its name, else by being equal. It gives -1 for none.
func counterpart(edited []any, i int, shown []any) int {
	nameOf := func(item any) any {
		if fields, ok := item.(map[string]any); ok && fields["name"] != nil {
			return fields["name"]
		}
		return item
	}
	same := func(item any) bool { return reflect.DeepEqual(nameOf(item), nameOf(edited[i])) }
	first := slices.IndexFunc(shown, same)
	if first >= 0 && slices.ContainsFunc(shown[first+1:], same) {
		return -1
	}
	return first
}

// refused explains why the cluster did not take a write. Its own words may quote any value of the object.
func (s *subject) refused(err error) *Error {
	e := explained(err, http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusConflict,
		http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusTooManyRequests)
	e.Advice.Raw = s.masker.Text(e.Advice.Raw)
	if s.isSecret() || !reflect.DeepEqual(s.shown(s.live), editable(s.live)) {
		e.Advice.Raw = "The server refused the write. Its own words are not shown, because the object holds a secret."
	}
	if e.Advice.Kind == advice.Other {
		e.Message, e.Advice.Summary = e.Advice.Raw, e.Advice.Raw
	}
	return e
}
