package cli_test

import (
	"encoding/json"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
	"github.com/keelson/keelson/pkg/fetch"
	"github.com/keelson/keelson/pkg/fleet"
)

func TestFetch(t *testing.T) {
	remote, dir, cache := testenv.NewRemote(t), t.TempDir(), t.TempDir()
	remote.Chart(t, testenv.Files{"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}", "templates/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"})
	want := func(version string) {
		testenv.Files{"cluster/web.yaml": `
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: default}
spec: {url: "` + strings.Replace(remote.URL, "//", "//me:password@", 1) + `"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: default}
spec: {interval: 1h, chart: {spec: {chart: web, version: ` + version + `, sourceRef: {kind: HelmRepository, name: charts}}}}
`}.Write(t, dir)
	}
	run := func(exit int, text string, args ...string) []byte {
		t.Helper()
		cmd := exec.Command("keelson", append(args, dir, "--path=cluster", "--cache-dir="+cache)...)
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != exit || !strings.Contains(string(out), text) || strings.Contains(string(out), "password") {
			t.Errorf("%v: want exit %d and %q, got %v:\n%s", args, exit, text, cmd.ProcessState, out)
		}
		return out
	}

	want("1.0.0")
	before := remote.Requests()
	if run(0, "2 objects on 1 cluster: 0 errors, 0 warnings, 1 unchecked", "check"); remote.Requests() != before {
		t.Error("check used the network")
	}
	run(0, "fetched "+remote.URL+" web 1.0.0: 1.0.0\n1 downloaded, 0 errors, 0 unchecked", "fetch")
	run(0, "3 objects on 1 cluster: 0 errors, 0 warnings, 0 unchecked", "check")
	run(0, "0 downloaded", "fetch")
	var fetched fleet.Fetched
	if err := json.Unmarshal(run(0, `"findings": []`, "fetch", "--refresh", "-o=json"), &fetched); err != nil ||
		!reflect.DeepEqual(fetched.Downloads, []fetch.Download{{Name: remote.URL + " web 1.0.0", Revision: "1.0.0"}}) {
		t.Errorf("got %+v, %v", fetched, err)
	}

	want("1.x")
	run(0, "kind: ConfigMap", "render", "--fetch", "--release=web")
	want("2.x")
	run(1, "web 2.x: none of its 1 versions matches 2.x [fetch-failed]", "fetch")
	run(1, "[fetch-failed]", "check", "--fetch")
}
