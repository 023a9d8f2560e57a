package proxy

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/keelson/keelson/pkg/advice"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// handle forwards what stores nothing, and judges all else first.
func (p *proxy) handle(w http.ResponseWriter, in *http.Request) {
	r := parse(in)
	switch {
	case r.streams() && p.DryRun:
		refuse(w, http.StatusForbidden, "keelson guard --dry-run opens no stream, because what is done through one cannot be tried out")
		return
	case r.streams(), r.asks(), !r.mutates():
		p.noteRead(r)
		p.forward(w, r)
		return
	}
	if err := r.readBody(w); err != nil {
		p.fail(w, r, apierrors.NewRequestEntityTooLargeError(err.Error()))
		return
	}
	if r.isDryRun() {
		p.forward(w, r)
		return
	}
	tried, allowed, err := p.review(r)
	switch {
	case err != nil:
		p.fail(w, r, err)
	case p.DryRun && tried != nil && !r.deletes():
		tried.header.Add("Warning", `299 - "keelson guard --dry-run: this write was not made"`)
		tried.write(w)
	case p.DryRun:
		// If it were told of success, kubectl would wait for the object to go.
		p.count(&p.outcome.Withheld)
		refuse(w, http.StatusForbidden, "keelson guard --dry-run: this write was not made")
	case allowed:
		p.forward(w, r)
	default:
		p.count(&p.outcome.Refused)
		refuse(w, http.StatusForbidden, "keelson guard refused this write, and nothing was changed")
	}
}

// review has each object that a request touches reviewed. After a person has
// confirmed one it starts over, and asks again only where the verdict has changed.
func (p *proxy) review(r *request) (tried *answer, allowed bool, err error) {
	p.reviewing.Lock()
	defer p.reviewing.Unlock()
	passed := map[string]bool{}
	for waited := true; waited; {
		var previews []preview
		if previews, tried, err = p.preview(r); err != nil {
			return nil, false, err
		}
		waited = false
		for _, each := range previews {
			e := guard.Evidence{Gap: each.gap}
			if each.gap == nil {
				e = p.Gatherer.Gather(r.Context(), each.change)
			}
			verdict := guard.Judge(each.change, e)
			if passed[verdict.Key] {
				continue
			}
			decision := p.Review(each.change, e, verdict)
			if decision == Refuse && !p.DryRun {
				return tried, false, nil
			}
			// A generated name differs in each dry run, and so would the verdict's key.
			passed[verdict.Key], waited = true, waited || decision == Confirmed && each.change.Before != nil
		}
	}
	return tried, true, nil
}

// preview is what a request would do to one object, or why that cannot be seen.
type preview struct {
	change guard.Change
	gap    *guard.Gap
}

func (r *request) unseen(gap guard.Gap) []preview {
	at := r.resource()
	object := manifest.Object{"apiVersion": at.APIVersion, "kind": cmp.Or(at.Plural, r.URL.Path), "metadata": map[string]any{"namespace": at.Namespace, "name": at.Name}}
	gap.Need = guard.NeedObject
	return []preview{{guard.Change{Before: object, After: object, Described: []guard.Write{{Scope: guard.ScopeSpec}}}, &gap}}
}

// errChanged says that the object changed between its reading and the dry run.
var errChanged = errors.New("the object keeps changing")

func (p *proxy) preview(r *request) (previews []preview, tried *answer, err error) {
	if !r.IsResourceRequest {
		return r.unseen(guard.Gap{Reason: "The request is not for a resource of the API, so it cannot be tried out."}), nil, nil
	}
	for range 3 {
		if tried, err = p.dryRun(r); err != nil {
			return nil, nil, err
		}
		if err = tried.err(); err != nil && strings.Contains(err.Error(), "does not support dry run") {
			return r.unseen(guard.Gap{Reason: "An admission webhook does not support dry runs, so the write cannot be tried out."}), nil, nil
		} else if err != nil {
			return nil, nil, err
		}
		if previews, err = p.changes(r, tried); !errors.Is(err, errChanged) {
			break
		}
	}
	if err != nil {
		why := advice.Explain(err, advice.Options{})
		reason := "The object could not be read: " + why.Summary
		if why.Kind == advice.Forbidden {
			reason = "The object may not be read."
		}
		previews = r.unseen(guard.Gap{Reason: reason, Grant: why.Grant})
	}
	return previews, tried, nil
}

// changes compares the answer to a dry run with what the server holds.
func (p *proxy) changes(r *request, tried *answer) ([]preview, error) {
	ctx := r.Context()
	if r.Verb == "deletecollection" {
		at := r.resource()
		at.Name = ""
		objects, err := p.cluster.Select(ctx, at, r.URL.Query().Get("labelSelector"), r.URL.Query().Get("fieldSelector"))
		previews := make([]preview, len(objects))
		for i, object := range objects {
			previews[i].change = guard.Change{Before: object, Orphan: r.orphans()}
		}
		return previews, err
	}
	var fields map[string]any
	if err := json.Unmarshal(tried.body, &fields); err != nil {
		return nil, errors.New("the server's answer is not JSON")
	}
	change := guard.Change{After: fields, Manager: r.manager(), Subresource: r.Subresource}
	if r.Subresource == "" && tried.code == http.StatusCreated || r.Name == "" {
		return []preview{{change: change}}, nil
	}
	var err error
	if change.Before, err = p.cluster.Read(ctx, r.resource()); err != nil {
		return nil, err
	}
	version := func(o manifest.Object) string { return o.Text("metadata", "resourceVersion") }
	switch {
	case r.deletes():
		change = guard.Change{Before: change.Before, Orphan: r.orphans()}
	case r.Subresource == "scale":
		replicas, _ := change.After.Get("spec", "replicas").(int64)
		change.After, err = p.Gatherer.Scaled(ctx, change.Before, replicas)
	case change.After.ID() != change.Before.ID():
		return r.unseen(guard.Gap{Reason: "The " + r.Subresource + " subresource does not show what it would change."}), nil
	case version(change.After) != version(change.Before):
		err = errChanged
	}
	return []preview{{change: change}}, err
}
