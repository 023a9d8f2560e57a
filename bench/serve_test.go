//go:build unix

package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson/keelson/internal/testenv"
)

// BenchmarkServe calls the HTTP API of the built binary, on loopback.
//
//	go test ./bench -run - -bench Serve -benchtime 20x
//
// FLEET is the folder of a repository; without it, a project of 200 clusters is made.
func BenchmarkServe(b *testing.B) {
	keelson := build(b)

	b.Run("example/save-to-finding", func(b *testing.B) {
		dir := b.TempDir()
		serveMust(b, os.CopyFS(dir, os.DirFS("../examples/fleet")))
		file := filepath.Join(dir, "clusters/production/cluster.yaml")
		text, err := os.ReadFile(file)
		serveMust(b, err)
		api := startServe(b, keelson, os.DevNull, dir)
		api.checked(b)
		for i := 0; b.Loop(); i++ {
			value := fmt.Sprintf("wrong-%d-", i)
			serveMust(b, os.WriteFile(file, bytes.Replace(text, []byte("replicas: 4"), []byte("replicas: "+value), 1), 0o666))
			for version := ""; ; {
				version = fmt.Sprint(api.status(b, version).Version)
				if bytes.Contains(api.call(b, "findings", ""), []byte(value)) {
					break
				}
			}
		}
	})

	b.Run("fleet", func(b *testing.B) {
		api := startServe(b, keelson, os.DevNull, fleetDir(b))
		clusters := api.checked(b)
		api.measure(b, "overview", "overview", "")
		api.measure(b, "findings", "findings?limit=50", "")
		api.measure(b, "graph", "graph?cluster="+clusters[0], "")
		api.measure(b, "search", "objects?q=replicas&cluster="+clusters[0], "")
		b.Run("open-another-cluster", func(b *testing.B) {
			for i := 1; b.Loop(); i++ {
				api.call(b, "objects?cluster="+clusters[i%len(clusters)], "")
			}
		})
	})

	b.Run("live", func(b *testing.B) {
		cluster := testenv.Start(b)
		cluster.Apply(b, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: default}, spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: web}]}}}}`)
		api := startServe(b, keelson, cluster.Kubeconfig)
		const target = `{"kind": "Deployment", "group": "apps", "namespace": "default", "name": "web", `
		api.measure(b, "evidence", "gitops/write-evidence", target+`"paths": ["spec.replicas", "spec.template.spec.containers[*].image"]}`)
		api.measure(b, "verdict", "gitops/verdict", target+`"replicas": 5}`)
	})
}

func serveMust(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

type servedAPI struct{ origin, token string }

func startServe(b *testing.B, keelson, kubeconfig string, args ...string) servedAPI {
	cmd := exec.CommandContext(b.Context(), keelson, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	cmd.Dir, cmd.Env = b.TempDir(), append(os.Environ(), "KUBECONFIG="+kubeconfig, "KEELSON_TOKEN=")
	out, err := cmd.StdoutPipe()
	serveMust(b, err)
	serveMust(b, cmd.Start())
	b.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // it says that the server was killed
	})
	link, err := bufio.NewReader(out).ReadString('\n')
	serveMust(b, err)
	origin, token, _ := strings.Cut(strings.TrimSpace(link), "/#token=")
	return servedAPI{origin, token}
}

func (api servedAPI) call(b *testing.B, path, body string) []byte {
	method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == ""]
	request, err := http.NewRequest(method, api.origin+"/api/"+path, strings.NewReader(body))
	serveMust(b, err)
	request.Header.Set("Authorization", "Bearer "+api.token)
	response, err := http.DefaultClient.Do(request)
	serveMust(b, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		b.Fatalf("%s: %s %s %v", path, response.Status, data, err)
	}
	return data
}

func (api servedAPI) measure(b *testing.B, name, path, body string) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			api.call(b, path, body)
		}
	})
}

type servedStatus struct {
	Version, Checked int
	Clusters         []string
}

func (api servedAPI) status(b *testing.B, after string) servedStatus {
	var status struct{ Repository servedStatus }
	serveMust(b, json.Unmarshal(api.call(b, "status?after="+after, ""), &status))
	return status.Repository
}

// checked waits until all clusters are, and names them.
func (api servedAPI) checked(b *testing.B) []string {
	status := api.status(b, "")
	for status.Checked < len(status.Clusters) {
		status = api.status(b, fmt.Sprint(status.Version))
	}
	return status.Clusters
}
