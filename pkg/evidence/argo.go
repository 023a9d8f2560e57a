package evidence

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"sync"

	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

// usualArgoNamespace is tried first, which saves a list across the cluster.
const usualArgoNamespace = "argocd"

func settingsRef(namespace string) manifest.Ref {
	return manifest.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Name: "argocd-cm"}
}

func controlNamespace(app manifest.Object) string {
	return cmp.Or(app.Text("status", "controllerNamespace"), app.Namespace())
}

// applicationNamed finds an Application in the namespace of whichever Argo CD runs it.
func (r *run) applicationNamed(name string, id manifest.ID) (manifest.Object, error) {
	lists := func(app manifest.Object) bool {
		return (&guard.Owner{OwnerRef: guard.OwnerRef{Kind: guard.Application}, Object: app}).Holds(id)
	}
	apiVersion, kind := guard.Application.APIVersion(), string(guard.Application)
	usual, getErr := r.get(manifest.Ref{APIVersion: apiVersion, Kind: kind, Namespace: usualArgoNamespace, Name: name})
	if lists(usual) {
		return usual, nil
	}
	apps, err := r.Reader.List(r.ctx, Query{APIVersion: apiVersion, Kind: kind, Name: name})
	if err != nil && usual == nil {
		return nil, cmp.Or(getErr, err)
	}
	apps = slices.DeleteFunc(slices.Clone(apps), func(app manifest.Object) bool { return controlNamespace(app) != app.Namespace() })
	if listing := slices.DeleteFunc(slices.Clone(apps), func(app manifest.Object) bool { return !lists(app) }); len(listing) > 0 {
		apps = listing
	}
	switch len(apps) {
	case 0:
		return usual, nil
	case 1:
		return apps[0], nil
	}
	return nil, fmt.Errorf("%d Applications have that name", len(apps))
}

// byInstanceLabel reads the Application that a tracking label names. Without
// weak it heeds only the label that no other tool sets.
func (r *run) byInstanceLabel(object manifest.Object, weak bool) (candidate, bool) {
	key := "argocd.argoproj.io/instance"
	own := object.Label(key) != ""
	if !own {
		if !weak || object.Map("metadata", "labels") == nil {
			return candidate{}, false
		}
		settings, _ := r.get(settingsRef(usualArgoNamespace)) // read again, with its error, for an Application that is found
		key = cmp.Or(guard.ArgoSettings(settings).InstanceLabel(), "app.kubernetes.io/instance")
	}
	if object.Label(key) == "" {
		return candidate{}, false
	}
	c := r.owner(guard.ApplicationNamed(object.Label(key)), object)
	configured := c.Object != nil && guard.ArgoSettings(c.Settings).InstanceLabel() == key
	confirmed := c.holds && isLocal(c.Object)
	c.ByName = !confirmed && (!configured || !isLocal(c.Object))
	return c, own || confirmed || configured && isLocal(c.Object) || guard.Application.Applied(object) && (c.unreadable() || c.holds)
}

// readArgo reads the settings and projects of an Application.
func (r *run) readArgo(owner *guard.Owner) {
	namespace := controlNamespace(owner.Object)
	var wg sync.WaitGroup
	var settingsErr error
	wg.Go(func() { owner.Settings, settingsErr = r.get(settingsRef(namespace)) })
	if *owner.SyncPolicy().SelfHeal {
		wg.Go(func() { owner.Cluster = r.destination(namespace, owner.Object.Map("spec", "destination")) })
	}
	readProject := func(name string) manifest.Object {
		project, err := r.get(manifest.Ref{APIVersion: guard.Application.APIVersion(), Kind: "AppProject", Namespace: namespace, Name: name})
		if err != nil {
			owner.Gaps = append(owner.Gaps, gap(guard.NeedProject, "AppProject "+name, err))
		} else if project != nil {
			owner.Projects = append(owner.Projects, project)
		}
		return project
	}
	project := readProject(cmp.Or(owner.Object.Text("spec", "project"), "default"))
	wg.Wait()
	if settingsErr != nil {
		owner.Gaps = append(owner.Gaps, gap(guard.NeedSettings, "ConfigMap argocd-cm", settingsErr))
	}
	for _, global := range guard.ArgoSettings(owner.Settings).GlobalProjects() {
		if project != nil && guard.Selects(global.Map("labelSelector"), project) {
			readProject(global.Text("projectName"))
		}
	}
}

// readPolicy reads the ApplicationSet controller's own policy, which matters only if the set has one that never updates.
func (r *run) readPolicy(owner *guard.Owner) {
	if *owner.SyncPolicy().SelfHeal {
		return
	}
	var err error
	if owner.Settings, err = r.get(manifest.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: owner.Namespace, Name: "argocd-cmd-params-cm"}); err != nil {
		owner.Gaps = append(owner.Gaps, gap(guard.NeedSettings, "ConfigMap argocd-cmd-params-cm", err))
	}
}

// destination returns the Secret of a destination cluster, with only its
// annotations. Few users may read it, and it can only put a revert off, so a failure is no gap.
func (r *run) destination(namespace string, destination manifest.Object) manifest.Object {
	secrets, _ := r.Reader.List(r.ctx, Query{
		APIVersion: "v1", Kind: "Secret", Namespace: namespace, Labels: map[string]string{"argocd.argoproj.io/secret-type": "cluster"},
	})
	for _, secret := range secrets {
		for _, key := range []string{"server", "name"} {
			want := destination.Text(key)
			if want != "" && guard.Stored(secret, nil).Text("data", key) == base64.StdEncoding.EncodeToString([]byte(want)) {
				return manifest.Object{}.With(secret.Get("metadata", "annotations"), "metadata", "annotations")
			}
		}
	}
	return nil
}
