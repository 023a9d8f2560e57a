package guard_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/keelson/keelson/pkg/advice"
	"github.com/keelson/keelson/pkg/guard"
	"github.com/keelson/keelson/pkg/manifest"
)

func object(text string) manifest.Object {
	docs, err := manifest.Parse("", []byte(text))
	if err != nil {
		panic(err)
	}
	o, err := docs[0].Object(manifest.Kubectl)
	if err != nil {
		panic(err)
	}
	return o
}

const webManifest = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 2
  template: {spec: {containers: [{name: app, image: "web:1"}]}}
`

// web is the manifest as it runs, with a container that something else added.
func web() manifest.Object {
	return object(strings.Replace(webManifest, `}]}}`, `}, {name: mesh, image: "mesh:1"}]}}`, 1))
}

// owner makes an owner of web with the given spec, whose source is known.
func owner(kind guard.Kind, spec string) guard.Owner {
	o := guard.Owner{
		OwnerRef: guard.OwnerRef{Kind: kind, Namespace: "ops", Name: "shop"},
		Source:   &guard.Source{Name: "the source", Object: object(webManifest), ApplyMethod: "csa"},
	}
	if kind != guard.Release {
		o.Object = object(fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: shop, namespace: ops}, spec: %s, status: {
			inventory: {entries: [{id: shop_web_apps_Deployment}]},
			resources: [{group: apps, kind: Deployment, namespace: shop, name: web, status: Synced}]}}`, kind.APIVersion(), kind, spec))
	}
	return o
}

func owned(kind guard.Kind, spec string, changes ...func(*guard.Owner)) guard.Evidence {
	o := owner(kind, spec)
	for _, change := range changes {
		change(&o)
	}
	return guard.Evidence{Owners: []guard.Owner{o}}
}

func fields(paths ...string) guard.Write { return guard.Write{Scope: guard.ScopeSpec, Paths: paths} }

func describe(target manifest.Object, writes ...guard.Write) guard.Change {
	return guard.Change{Before: target, After: target, Manager: "dashboard", Described: writes}
}

const selfHeal = "syncPolicy: {automated: {selfHeal: true}}"

func TestDescribedWrites(t *testing.T) {
	var (
		replicas, paused  = fields("spec.replicas"), fields("spec.paused")
		status, child     = guard.Write{Scope: guard.ScopeStatus}, guard.Write{Scope: guard.ScopeCreate}
		remove            = guard.Write{Scope: guard.ScopeDelete}
		flux, argo, chart = owned(guard.Kustomization, "{interval: 10m}"), owned(guard.Application, "{"+selfHeal+"}"), owned(guard.Release, "")
		drift             = owned(guard.HelmRelease, "{driftDetection: {mode: enabled}}")
		ignore            = "ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]"
		respect           = "{" + ignore + ", syncPolicy: {automated: {selfHeal: true}, syncOptions: [RespectIgnoreDifferences=true]}}"
		unknownOwner      = guard.Evidence{Gap: &guard.Gap{Need: guard.NeedOwner, Reason: "Ownership could not be looked up."}}
		byName            = func(o *guard.Owner) { o.ByName = true }
		noSource          = func(o *guard.Owner) { o.Source = nil }
		forbidden         = func(o *guard.Owner) {
			o.Object = nil
			o.Gaps = []guard.Gap{{Need: guard.NeedOwner, Reason: "No.", Grant: advice.Grant{Verb: "get", Resource: "things", Namespace: "ops"}}}
		}
		marked = func(key, value string) manifest.Object { return web().With(value, "metadata", "annotations", key) }
		optOut = marked("kustomize.toolkit.fluxcd.io/reconcile", "Disabled")
		exempt = marked("helm.toolkit.fluxcd.io/driftDetection", "disabled")
		pod    = object(`{apiVersion: v1, kind: Pod, metadata: {name: db-1, ownerReferences: [{apiVersion: db.example.com/v1, kind: Cluster, name: db, controller: true}]}}`)
	)
	for name, c := range map[string]struct {
		target   manifest.Object
		evidence guard.Evidence
		write    guard.Write
		want     string // outcome, level, and a part of the reason or time
	}{
		"status":                       {nil, flux, status, "stays none status subresource"},
		"no owner":                     {nil, guard.Evidence{}, replicas, "stays none Nothing shows"},
		"no owner, delete":             {nil, guard.Evidence{}, remove, "stays none Nothing shows"},
		"ownership unknown":            {nil, unknownOwner, replicas, "unknown may-revert could not be looked up"},
		"ownership unknown, delete":    {nil, unknownOwner, remove, "unknown may-revert could not be looked up"},
		"ownership unknown, child":     {nil, unknownOwner, child, "stays none new object"},
		"pending":                      {nil, guard.Evidence{Pending: true}, replicas, "unknown may-revert still being gathered"},
		"child":                        {nil, argo, child, "stays info not in the source"},
		"operator's delete":            {pod, flux, remove, "undone info Cluster db will create another Pod"},
		"operator's field":             {pod, guard.Evidence{}, fields("spec.tolerations"), "unknown may-revert only its controller knows"},
		"declared":                     {nil, flux, replicas, "undone will-revert within 10m"},
		"keyed path":                   {nil, flux, fields("spec.template.spec.containers[name=app].image"), "undone will-revert declares this field"},
		"index":                        {nil, flux, fields("spec.template.spec.containers[1].image"), "stays info does not declare"},
		"new entry":                    {nil, flux, fields("spec.template.spec.containers[name=app].env[name=A].value"), "stays info does not declare"},
		"quoted key":                   {nil, flux, fields(`metadata.labels["kustomize.toolkit.fluxcd.io/name"]`), "undone will-revert declares"},
		"worst path":                   {nil, flux, fields("spec.paused", "spec.replicas"), "undone will-revert declares"},
		"empty wildcard":               {nil, flux, fields("spec.template.spec.initContainers[*].image"), "stays none matches no entry"},
		"partly declared wildcard":     {nil, flux, fields("spec.template.spec.containers[*].image"), "unknown may-revert for some"},
		"bad path":                     {nil, flux, fields("spec[x"), "unknown may-revert not closed"},
		"misspelt path":                {nil, flux, fields("spec.replica"), "unknown may-revert did you mean replicas"},
		"path into a scalar":           {nil, flux, fields("spec.replicas.x"), "unknown may-revert not a mapping"},
		"unknown scope":                {nil, flux, guard.Write{Scope: "other"}, "unknown may-revert scope"},
		"unknown fields":               {nil, flux, fields(), "unknown may-revert which fields"},
		"unknown fields, opt-out":      {optOut, flux, fields(), "unknown may-revert remove an opt-out"},
		"no record of the source":      {nil, owned(guard.Kustomization, "{}", noSource), paused, "unknown may-revert no managedFields"},
		"owner forbidden":              {nil, owned(guard.Kustomization, "{}", forbidden), paused, "unknown may-revert Missing grant: get things in namespace ops"},
		"owner forbidden, delete":      {nil, owned(guard.Application, "{}", forbidden), remove, "unknown may-revert Missing grant"},
		"suspended":                    {nil, owned(guard.Kustomization, "{suspend: true}"), replicas, "undone-later may-revert is resumed"},
		"suspended, delete":            {nil, owned(guard.Kustomization, "{suspend: true}"), remove, "undone-later may-revert is resumed"},
		"delete":                       {nil, flux, remove, "undone will-revert creates it again"},
		"opt-out":                      {optOut, flux, replicas, "stays info opts out"},
		"opt-out, delete":              {optOut, flux, remove, "undone will-revert goes with it"},
		"opt-out, written":             {optOut, flux, fields("metadata.annotations", "spec.replicas"), "undone will-revert declares"},
		"IfNotPresent, live only":      {marked("kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent"), flux, replicas, "undone will-revert declares"},
		"spec.ignore":                  {nil, owned(guard.Kustomization, "{ignore: [{paths: [/spec/replicas]}]}"), replicas, "stays info spec.ignore"},
		"drift on":                     {nil, drift, replicas, "undone will-revert Drift detection is on"},
		"drift off":                    {nil, owned(guard.HelmRelease, "{}"), replicas, "undone-later may-revert next Helm upgrade"},
		"drift opt-out":                {exempt, drift, replicas, "undone-later may-revert exempt"},
		"drift opt-out, delete":        {exempt, drift, remove, "undone will-revert created again"},
		"drift ignore rule":            {nil, owned(guard.HelmRelease, "{driftDetection: {mode: enabled, ignore: [{paths: [/spec]}]}}"), replicas, "undone-later may-revert ignores this field"},
		"drift ignores all, delete":    {nil, owned(guard.HelmRelease, `{driftDetection: {mode: enabled, ignore: [{paths: [""]}]}}`), remove, "undone-later may-revert exempt"},
		"self-heal":                    {nil, argo, replicas, "undone will-revert within seconds"},
		"self-heal off":                {nil, owned(guard.Application, "{syncPolicy: {automated: {}}}"), replicas, "undone-later may-revert Self-heal is off"},
		"auto-sync off":                {nil, owned(guard.Application, "{}"), replicas, "undone-later may-revert Automated sync is off"},
		"auto-sync off, delete":        {nil, owned(guard.Application, "{}"), remove, "undone-later may-revert manual sync"},
		"ignored for comparison":       {nil, owned(guard.Application, "{"+selfHeal+", "+ignore+"}"), replicas, "undone-later may-revert without RespectIgnoreDifferences"},
		"ignored and respected":        {nil, owned(guard.Application, respect), replicas, "stays info RespectIgnoreDifferences"},
		"ignored by jq":                {nil, owned(guard.Application, strings.Replace(respect, "jsonPointers: [/spec/replicas]", "jqPathExpressions: [.spec.replicas]", 1)), replicas, "stays info ignore rule"},
		"Replace":                      {nil, owned(guard.Application, "{syncPolicy: {syncOptions: [Replace=true]}}"), paused, "undone-later may-revert Replace=true"},
		"matched by name":              {nil, owned(guard.Application, respect, byName), replicas, "unknown may-revert only a name"},
		"matched by name, child":       {nil, owned(guard.Application, respect, byName), child, "stays info not in the source"},
		"Helm":                         {nil, chart, replicas, "undone-later may-revert helm upgrade or rollback"},
		"Helm, not rendered":           {nil, chart, paused, "stays info does not declare"},
		"Helm, delete":                 {nil, chart, remove, "undone-later may-revert created again"},
		"Helm, child":                  {nil, chart, child, "stays info Helm leaves it alone"},
		"Helm, no record":              {nil, owned(guard.Release, "", noSource), paused, "unknown may-revert not read"},
		"the worse of two owners wins": {nil, guard.Evidence{Owners: []guard.Owner{owner(guard.Application, respect), owner(guard.Kustomization, "{}")}}, replicas, "undone will-revert declares"},
	} {
		if c.target == nil {
			c.target = web()
		}
		v := guard.Judge(describe(c.target, c.write), c.evidence)
		want := strings.SplitN(c.want, " ", 3)
		if string(v.Outcome) != want[0] || string(v.Level) != want[1] || !strings.Contains(v.Reason+v.When, want[2]) {
			t.Errorf("%s: got %+v, want %s", name, v.Result, c.want)
		}
		if v.RequiresAck != strings.HasSuffix(want[1], "revert") || (v.Summary == "") != (v.Level == guard.None) {
			t.Errorf("%s: at level %s, requiresAck is %t and the summary %q", name, v.Level, v.RequiresAck, v.Summary)
		}
	}
}

func TestDeletesThatLoseDataNeedAcknowledgment(t *testing.T) {
	const controlled = "ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}]"
	for text, want := range map[string]bool{
		"{apiVersion: v1, kind: PersistentVolume, spec: {persistentVolumeReclaimPolicy: Delete}}":                                                   true,
		"{apiVersion: v1, kind: PersistentVolume, spec: {persistentVolumeReclaimPolicy: Retain}}":                                                   false,
		"{apiVersion: apps/v1, kind: StatefulSet, spec: {volumeClaimTemplates: [{}], persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}": true,
		"{apiVersion: apps/v1, kind: StatefulSet}":                                                                                                  false,
		"{apiVersion: v1, kind: PersistentVolumeClaim}":                                                                                             true,
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {" + controlled + "}}":                                                             true,
		"{apiVersion: v1, kind: Pod, metadata: {" + controlled + "}}":                                                                               false,
		"{apiVersion: v1, kind: Namespace}":                                                                                                         true,
		"{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}":                                                                     true,
		"{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, spec: {prune: true}}":                                                    true,
		"{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, spec: {deletionPolicy: Delete}}":                                         true,
		"{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, spec: {prune: true, deletionPolicy: Orphan}}":                            false,
		"{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease}":                                                                                true,
		"{apiVersion: argoproj.io/v1alpha1, kind: Application}":                                                                                     false,
		"{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {finalizers: [resources-finalizer.argocd.argoproj.io]}}":                   true,
		"{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet}":                                                                                  true,
	} {
		v := guard.Judge(guard.Change{Before: object(text)}, guard.Evidence{})
		if v.RequiresAck != want || strings.Contains(v.Reason, "empty") != want {
			t.Errorf("%s: got %+v", text, v.Result)
		}
	}
}

func TestHeadlineFollowsOutcome(t *testing.T) {
	refused := func(o *guard.Owner) { o.Refusal = "spec.replicas: no" }
	scale := guard.Change{Before: web(), After: web().With(int64(5), "spec", "replicas"), Manager: "dashboard"}
	both := scale
	both.After = scale.After.With(true, "spec", "paused")
	for want, v := range map[string]guard.Verdict{
		"Flux Kustomization ops/shop will undo this change.":                       guard.Judge(scale, owned(guard.Kustomization, "{}")),
		"Flux Kustomization ops/shop will undo part of this change.":               guard.Judge(both, owned(guard.Kustomization, "{}")),
		"Helm release ops/shop will undo this change later.":                       guard.Judge(scale, owned(guard.Release, "")),
		"This change will make Flux Kustomization ops/shop fail.":                  guard.Judge(scale, owned(guard.Kustomization, "{}", refused)),
		"Flux Kustomization ops/shop will delete this object and create it again.": guard.Judge(scale, owned(guard.Kustomization, "{force: true}", refused)),
		"Argo CD Application ops/shop may undo this change.":                       guard.Judge(describe(web(), fields()), owned(guard.Application, "{}")),
		"Managed by Argo CD Application ops/shop, and this change will last.":      guard.Judge(describe(web(), fields("spec.paused")), owned(guard.Application, "{}")),
		"It is not known whether this change will last.":                           guard.Judge(scale, guard.Evidence{Gap: &guard.Gap{Reason: "No."}}),
	} {
		if v.Headline != want || v.Summary != want+" "+v.Reason {
			t.Errorf("got %q and %q, want %q", v.Headline, v.Summary, want)
		}
	}
}

func TestKey(t *testing.T) {
	flux, change := owned(guard.Kustomization, "{}"), describe(web(), fields("spec.replicas"))
	v := guard.Judge(change, flux)
	flux.Now = time.Now()
	if again := guard.Judge(change, flux); v.Key == "" || again.Key != v.Key {
		t.Errorf("the key of one verdict is %q and then %q", v.Key, again.Key)
	}
	pending := guard.Judge(change, guard.Evidence{Pending: true})
	harmless := guard.Judge(change, guard.Evidence{})
	if v.Confirms("") || v.Confirms(harmless.Key) || !v.Confirms(v.Key) || !harmless.Confirms("") || pending.Key != "" || pending.Confirms("") {
		t.Error("only a settled verdict may be confirmed, and one that needs acknowledgment only by its key")
	}
	seen := map[string]string{v.Key: "the first"}
	for name, other := range map[string]guard.Verdict{
		"another field":  guard.Judge(describe(web(), fields("spec.template.spec.containers[0].image")), flux),
		"another write":  guard.Judge(describe(web(), fields("spec.replicas"), fields("spec.paused")), flux),
		"another object": guard.Judge(describe(web().With("api", "metadata", "name"), fields("spec.replicas")), flux),
		"another owner":  guard.Judge(change, owned(guard.Kustomization, "{}", func(o *guard.Owner) { o.Name = "other" })),
		"another level":  guard.Judge(change, owned(guard.Kustomization, "{suspend: true}")),
		"one gap":        guard.Judge(change, guard.Evidence{Gap: &guard.Gap{Reason: "One."}}),
		"another gap":    guard.Judge(change, guard.Evidence{Gap: &guard.Gap{Reason: "Two."}}),
	} {
		if same, ok := seen[other.Key]; ok {
			t.Errorf("%s has the key of %s", name, same)
		}
		seen[other.Key] = name
	}
}

func TestSyncPolicy(t *testing.T) {
	for _, c := range []struct {
		kind       guard.Kind
		spec, want string
	}{
		{guard.Kustomization, "{interval: 5m, prune: true}", `{"tool":"fluxcd","auto":true,"selfHeal":true,"prune":true,"suspended":false,"interval":"5m"}`},
		{guard.HelmRelease, "{suspend: true, driftDetection: {mode: enabled}}", `{"tool":"fluxcd","auto":false,"selfHeal":false,"prune":null,"suspended":true}`},
		{guard.Application, "{syncPolicy: {automated: {prune: true}}}", `{"tool":"argocd","auto":true,"selfHeal":false,"prune":true,"suspended":null}`},
		{guard.Application, "{syncPolicy: {automated: {enabled: false, selfHeal: true}}}", `{"tool":"argocd","auto":false,"selfHeal":false,"prune":false,"suspended":null}`},
		{guard.Release, "", "null"},
	} {
		if got, _ := json.Marshal(guard.Judge(describe(web(), fields()), owned(c.kind, c.spec)).SyncPolicy); string(got) != c.want {
			t.Errorf("%s %s: got %s", c.kind, c.spec, got)
		}
	}
}

func TestPauseIsCheckedAgainstTheOwnersOwner(t *testing.T) {
	under := func(kind guard.Kind, declared string) func(*guard.Owner) {
		return func(o *guard.Owner) {
			parent := owner(kind, "{}")
			parent.Name, parent.Object, parent.Parent = "root", parent.Object.With("root", "metadata", "name"), &guard.Evidence{}
			parent.Source.Object = o.Object.With(map[string]any(object(declared)), "spec")
			o.Parent = &guard.Evidence{Owners: []guard.Owner{parent}}
		}
	}
	for name, c := range map[string]struct {
		evidence guard.Evidence
		paused   []string
	}{
		"the parent omits suspend":    {owned(guard.Kustomization, "{}", under(guard.Kustomization, "{}")), []string{"shop"}},
		"the parent declares suspend": {owned(guard.Kustomization, "{suspend: false}", under(guard.Kustomization, "{suspend: false}")), []string{"root", "shop"}},
		"an ApplicationSet":           {owned(guard.Application, "{"+selfHeal+"}", under(guard.ApplicationSet, "{}")), nil},
	} {
		var paused []string
		for _, remedy := range guard.Judge(describe(web(), fields("spec.replicas")), c.evidence).Remedies {
			for _, command := range remedy.Commands {
				_, name, _ := strings.Cut(strings.Fields(command)[4], "/")
				paused = append(paused, name)
			}
		}
		if !reflect.DeepEqual(paused, c.paused) {
			t.Errorf("%s: pauses %v, want %v", name, paused, c.paused)
		}
	}
}

func TestShellCommand(t *testing.T) {
	if got, want := guard.ShellCommand("a", "--b=c/d", "", "$(e) 'f'"), `a --b=c/d '' '$(e) '\''f'\'''`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
