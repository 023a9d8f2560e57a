package advice_test

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keelson/keelson/pkg/advice"
	"github.com/keelson/keelson/pkg/manifest"
)

func TestGrant(t *testing.T) {
	for grant, want := range map[advice.Grant][2]string{
		{Verb: "update", Group: "apps", Resource: "deployments", Subresource: "scale", Namespace: "shop"}: {"update deployments/scale (apps)", " in namespace shop"},
		{Verb: "create", Resource: "pods", Subresource: "exec", Namespace: "shop"}:                        {"create pods/exec", " in namespace shop"},
		{Verb: "update", Group: "apps", Resource: "deployments", Subresource: "scale"}:                    {"update deployments.apps/scale", " cluster-wide"},
		{Verb: "list", Group: "apps", Resource: "deployments"}:                                            {"list deployments.apps", " cluster-wide"},
		{Verb: "watch", Resource: "namespaces"}:                                                           {"watch namespaces", " cluster-wide"},
	} {
		if what, where := grant.Parts(); [2]string{what, where} != want || grant.String() != what+where {
			t.Errorf("got %q and %q, and %q; want %q", what, where, grant, want)
		}
	}
	if got := (advice.Grant{}).String(); got != "" {
		t.Errorf("no grant reads %q", got)
	}
}

func TestIngressClassParameters(t *testing.T) {
	for _, c := range []struct {
		ref  map[string]any
		want manifest.ID
	}{
		{map[string]any{"kind": "K", "name": "n"}, manifest.ID{Kind: "K", Name: "n"}},
		{map[string]any{"kind": "K", "name": "n", "apiGroup": "g", "namespace": "unused"}, manifest.ID{Group: "g", Kind: "K", Name: "n"}},
		{map[string]any{"kind": "K", "name": "n", "scope": "Namespace", "namespace": "ns"}, manifest.ID{Kind: "K", Namespace: "ns", Name: "n"}},
		{map[string]any{"kind": "K", "name": "n", "scope": "Namespace"}, manifest.ID{}},
		{nil, manifest.ID{}},
	} {
		if got, ok := advice.IngressClassParameters(manifest.Object{}.With(c.ref, "spec", "parameters")); got != c.want || ok != (c.want != manifest.ID{}) {
			t.Errorf("%v: got %v, %t", c.ref, got, ok)
		}
	}
}

// A test cannot make a server throttle or stall at will, so these are built as the server builds them.
func TestExplainOtherErrors(t *testing.T) {
	for want, err := range map[advice.Kind]error{
		advice.Throttled: apierrors.NewTooManyRequests("Too many requests, please try again later.", 1),
		advice.Timeout:   apierrors.NewServerTimeout(schema.GroupResource{Resource: "pods"}, "list", 1),
		advice.Other:     errors.New("something new"),
	} {
		for _, err := range []error{err, errors.New(err.Error())} {
			if got := advice.Explain(err, advice.Options{}); got.Kind != want || got.Raw != err.Error() || got.Summary == "" {
				t.Errorf("got %+v, want %s", got, want)
			}
		}
	}
}

func ExampleExplain() {
	err := apierrors.NewAlreadyExists(schema.GroupResource{Resource: "configmaps"}, "settings")
	fmt.Println(advice.Explain(err, advice.Options{}).Suggestion)
	fmt.Println(advice.Explain(err, advice.Options{NoApply: true}).Suggestion)
	// Output:
	// Apply the manifest to update that object, or choose another name.
	// Choose another name, or leave this object out if it is the one that you wanted.
}
