package mask_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/internal/testenv/property"
)

// places are objects with a hole, written @, for a value.
var places = []string{
	core("ConfigMap", "a", "data:\n  k: @"),
	core("ConfigMap", "a", "data:\n  @: v"),
	core("ConfigMap", "a", "data:\n  k: |\n    before @ after"),
	core("ConfigMap", "a", "@: v"),
	core("ConfigMap", "a", "  labels:\n    k: a @"),
	core("ConfigMap", "a", "  annotations:\n    a/b/@: v"),
	core("ConfigMap", "@", "") + core("ConfigMap", "x-@", "dta: {}"),
	core("@", "a", ""),
	object("@", "ConfigMap", "a", "default"),
	object("v1", "ConfigMap", "a", "@"),
	core("PersistentVolumeClaim", "@", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"),
	core("PersistentVolumeClaim", "a", "spec:\n  storageClassName: @\n  accessModes: [ReadWriteOnce]\n  resources: {requests: {storage: 1Gi}}"),
	core("Service", "a", "spec:\n  type: @\n  ports: [{port: 80}]"),
	core("Secret", "a", "data:\n  k: @"),
	deployment("name: @\nimage: web:1"),
	deployment("name: web\nimage: web:@"),
	deployment("name: web\nimage: web:1\nresources: @"),
	deployment("name: web\nimage: web:1\nports:\n- containerPort: @"),
	deployment("name: web\nimage: web:1\nenv:\n- name: @\n- name: @\nargs:\n- @"),
	deployment("name: web\nimage: web:1\nvolumeMounts:\n- mountPath: /a\n  name: @"),
	kustomization("child", "./child", "targetNamespace: @"),
	kustomization("child", "./child", "namePrefix: @"),
	kustomization("child", "./child", "commonMetadata:\n    labels:\n      k: @"),
	kustomization("child", "./child", "images:\n  - name: web\n    newTag: @"),
	kustomization("child", "./child", "dependsOn:\n  - name: @"),
	kustomization("child", "./child", "postBuild:\n    substitute:\n      q: @"),
	kustomization("child", "./child", "postBuild:\n    substituteFrom:\n    - kind: ConfigMap\n      name: @"),
	kustomization("child", "./child", "patches:\n  - target: {kind: Deployment}\n    patch: |\n      - op: add\n        path: /spec/@\n        value: @"),
	kustomization("child", "./child/@", ""),
	kustomization("@", "./child", ""),
}

var (
	values        = []string{"CANARY", "canary", "CANARY64", "'a CANARY'", "'{CANARY: 1}'", "'[CANARY]'", "'*CANARY'", `"'CANARY"`, "'CANARY: x'", "'x #CANARY'", `"a\rCANARY: b"`, `'{"k": "CANARY"}'`}
	substitutions = []string{"${p}", "a-${p}", "${p}a", "${p^^}", "${p,,}", "${p:2:8}", "${p:=x}", "${p/7/-}", "${p#?}", "${p%?}", "${unset:=${p}}", "'${p}'"}
	functions     = []string{
		"upper", "lower", "title", "b64enc", "b64dec", "trunc 8", "substr 3 11", "quote", "toJson", "toYaml", "fromJson", "repeat 2",
		`printf "%x"`, `printf "a%sb"`, `replace "7" "_"`, "fail", `splitList "" | join ""`, "list | first", "int", `default "x"`,
	}
	// slips are Secrets as people get them wrong.
	slips = []string{
		core("Secret", "s", "  stringData:\n    k: CANARY"), core("Secret", "s", "  data:\n    k: CANARY64"),
		core("secret", "s", "data:\n  k: CANARY64"), core("Secrets", "s", "stringData:\n  k: CANARY"),
		core("Secret", "s", "stringdata:\n  k: CANARY"), core("Secret", "s", "stringData:\nk: CANARY"),
		core("Secret", "s", "stringData: CANARY"), core("Secret", "s", "stringData: {k:CANARY}"), core("Secret", "s", "stringData:\n- k: CANARY"),
		core("Secret", "s", "data:\n  k: CANARY!"), core("Secret", "s", "type: kubernetes.io/dockerconfigjson\nstringData:\n  .dockerconfigjson: CANARY"),
		"apiVersion: v1\nkind: Secret\nstringData:\n  k: CANARY\n",
	}
	passwords = []string{"*CANARY", "{CANARY", "{CANARY}", "[CANARY]", "&CANARY", "!CANARY", "!!int CANARY", "@CANARY", "a: CANARY", "x${CANARY}y", "CANARY${", "'CANARY", "|CANARY", "a #CANARY"}
)

func pick(t *rapid.T, label string, from []string) string {
	return rapid.SampledFrom(from).Draw(t, label)
}

func pipeline(t *rapid.T, value string) string {
	return strings.Join(append([]string{value}, rapid.SliceOfN(rapid.SampledFrom(functions), 0, 3).Draw(t, "functions")...), " | ")
}

// route draws a way from a Secret to an object.
func route(t *rapid.T) testenv.Files {
	value := pick(t, "value", values)
	place := func(filling string) string { return strings.ReplaceAll(pick(t, "place", places), "@", filling) }
	variable := func() string { return pick(t, "substitution", substitutions) }
	files := merged(cluster(fromSecret, value), testenv.Files{"child/all.yaml": deployment("name: web\nimage: web:1\nargs:\n- ${q:=x}")})
	switch pick(t, "route", []string{"variable", "chart by variable", "chart by target path", "chart by file", "set", "into a Secret", "slip", "password"}) {
	case "variable":
		return merged(files, apps(place(variable())))
	case "chart by variable":
		return merged(files, release("values:\n    v: "+variable(), place("{{ "+pipeline(t, ".Values.v")+" }}")))
	case "chart by target path":
		return merged(files, release("valuesFrom: [{kind: Secret, name: s, valuesKey: k, targetPath: v}]",
			place("{{ "+pipeline(t, ".Values.v")+" }}"), core("Secret", "s", "stringData:\n  k: "+value)))
	case "chart by file":
		return merged(files, release("valuesFrom: [{kind: Secret, name: s}]",
			"{{ range $key, $value := .Values.v }}"+place("{{ "+pipeline(t, pick(t, "part", []string{"$key", "$value"}))+" }}")+"{{ end }}",
			core("Secret", "s", "stringData:\n  values.yaml: |\n    v:\n      canary: "+value)))
	case "set":
		return merged(files, resourceSet("v: "+variable(), place("<< "+pipeline(t, "inputs.v")+" >>")))
	case "into a Secret":
		secret := func(filling string) string { return core("Secret", "s", "stringData:\n  k: |\n    a "+filling) }
		function := pick(t, "function", []string{"upper", "b64enc", "trunc 8", "sha256sum", "quote", `printf "%x"`})
		return merged(files, cluster("postBuild: {substitute: {p: "+pick(t, "value", values[:4])+"}}", "x"), rapid.SampledFrom([]testenv.Files{
			apps(secret(variable()), deployment("name: web\nimage: web:1\nargs:\n- "+variable())),
			release("values:\n    v: "+variable(), secret("{{ "+function+" .Values.v }}")),
			resourceSet("v: "+variable(), secret("<< "+function+" inputs.v >>")),
		}).Draw(t, "owner"))
	case "slip":
		return merged(files, apps(pick(t, "slip", slips)))
	}
	return merged(files, apps(core("Secret", "s", "stringData:\n  k: "+pick(t, "password", passwords))))
}

func TestCanaryReachesNoOutput(t *testing.T) {
	all := slices.Concat(traces(alpha), traces(bravo))
	property.Check(t, func(draws *rapid.T) {
		files := route(draws)
		if found := leak(newCommit(files).outputs(t), all); found != "" {
			draws.Fatalf("%s\n\n%v", found, files)
		}
	})
}
