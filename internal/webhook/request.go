package webhook

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// request is what a verdict needs of an AdmissionRequest. Unlike the API's own
// type it has the objects as data, so that a review is decoded once.
type request struct {
	UID         string                      `json:"uid"`
	Resource    metav1.GroupVersionResource `json:"resource"`
	SubResource string                      `json:"subResource"`
	Namespace   string                      `json:"namespace"`
	Name        string                      `json:"name"`
	Operation   string                      `json:"operation"`
	UserInfo    struct {
		Username string `json:"username"`
	} `json:"userInfo"`
	Object    manifest.Object `json:"object"`
	OldObject manifest.Object `json:"oldObject"`
	DryRun    bool            `json:"dryRun"`
	Options   struct {
		FieldManager      string                     `json:"fieldManager"`
		PropagationPolicy metav1.DeletionPropagation `json:"propagationPolicy"`
	} `json:"options"`
}

// writesObject reports whether the request changes what a source can declare.
func (r *request) writesObject() bool {
	return r.Operation != "CONNECT" && (r.SubResource == "" || r.SubResource == "scale") && (r.Object != nil || r.OldObject != nil)
}

// manager returns the writer's field manager, or "". One that the server made
// from the user agent shows only as an entry of managedFields with a new time.
func (r *request) manager() string {
	if r.Options.FieldManager != "" {
		return r.Options.FieldManager
	}
	before := r.OldObject.Maps("metadata", "managedFields")
	for _, entry := range r.Object.Maps("metadata", "managedFields") {
		if !slices.ContainsFunc(before, func(old manifest.Object) bool {
			return old.Text("manager") == entry.Text("manager") && old.Text("time") == entry.Text("time")
		}) {
			return entry.Text("manager")
		}
	}
	return ""
}

// byController reports whether no person will read a warning. The shipped
// registration has the API server hold back most of these requests.
func (r *request) byController(manager string, ignoredUsers []string) bool {
	user := r.UserInfo.Username
	if kind := guard.KindOfManager(manager); kind != "" && kind != guard.Release {
		return true
	}
	if slices.ContainsFunc(ignoredUsers, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, user) }) {
		return true
	}
	// Not every system: name is a machine's. The administrator of k3s is system:admin.
	machine := slices.ContainsFunc([]string{"system:serviceaccount:", "system:node:", "system:kube-", "system:apiserver"}, func(prefix string) bool {
		return strings.HasPrefix(user, prefix)
	})
	return machine && !strings.HasPrefix(manager, "kubectl")
}
