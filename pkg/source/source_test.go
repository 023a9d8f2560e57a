package source_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/keelson/keelson/internal/scenario"
	"github.com/keelson/keelson/pkg/source"
)

func TestTreeStaysInside(t *testing.T) {
	outer := t.TempDir()
	dir := filepath.Join(outer, "repo")
	if err := errors.Join(
		os.Mkdir(dir, 0o755), os.WriteFile(filepath.Join(outer, "outside"), nil, 0o644),
		os.WriteFile(filepath.Join(dir, "File"), nil, 0o644), os.Truncate(filepath.Join(dir, "File"), source.MaxFileBytes+1),
		os.Symlink("..", filepath.Join(dir, "up")), os.Symlink("File", filepath.Join(dir, "alias")),
	); err != nil {
		t.Fatal(err)
	}
	tree, err := source.Dir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]error{
		"../outside": fs.ErrNotExist, "file": fs.ErrNotExist, filepath.Join(outer, "outside"): fs.ErrNotExist,
		"up/outside": source.ErrLink, "alias": source.ErrLink, "File": source.ErrTooLarge,
	} {
		if _, err := tree.Read(name); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}

func TestIgnoreRules(t *testing.T) {
	for name, c := range map[string]struct {
		rules, inFolder, spec string
		want                  [3]bool
	}{
		"defaults":                      {want: [3]bool{true, true, false}},
		"any rule ends the defaults":    {inFolder: "other", want: [3]bool{true, true, true}},
		"a file returns from a folder":  {rules: "apps/\r\n!apps/a.yaml\r\n", want: [3]bool{true, false, true}},
		"a folder's rules win":          {rules: "*.yaml", inFolder: "!b.yaml", want: [3]bool{false, true, true}},
		"the source's rules win in all": {inFolder: "!b.yaml", spec: "b.yaml", want: [3]bool{true, false, true}},
	} {
		artifact, err := source.Pack(scenario.Tree(map[string]string{
			".sourceignore": c.rules, "apps/.sourceignore": c.inFolder, "apps/a.yaml": "", "apps/b.yaml": "", "logo.png": "",
		}), source.PackOptions{Ignore: c.spec})
		if err != nil {
			t.Fatal(err)
		}
		for i, file := range []string{"apps/a.yaml", "apps/b.yaml", "logo.png"} {
			if got := artifact.Kind(file) == source.File; got != c.want[i] {
				t.Errorf("%s: has %s: %v", name, file, got)
			}
		}
	}
}

func ExamplePack() {
	tree := scenario.Tree(map[string]string{"apps/web.yaml": "", "apps/.sops.yaml": ""})
	artifact, err := source.Pack(tree, source.PackOptions{Base: "apps"})
	if err != nil {
		panic(err)
	}
	fmt.Println("web.yaml is", artifact.Origin("web.yaml"))
	fmt.Println(".sops.yaml", artifact.WhyMissing(".sops.yaml"))
	// Output:
	// web.yaml is apps/web.yaml
	// .sops.yaml is excluded from the source by .sourceignore, spec.ignore or Flux's default exclusions
}

func TestMountLeavesBothArtifactsAlone(t *testing.T) {
	own, remote := source.NewArtifact(), source.NewArtifact()
	own.AddData("apps/web.yaml", "web", []byte("own"))
	remote.AddData("base/db.yaml", "db", []byte("remote"))
	remote.AddForeign("vendor")
	both := own.Mount("one", remote).Mount("two", remote)
	for name, want := range map[string]string{"apps/web.yaml": "own", "one/base/db.yaml": "remote", "two/base/db.yaml": "remote"} {
		if content, err := both.Read(name); err != nil || string(content.Data) != want || both.Kind(name) != source.File {
			t.Errorf("%s: got %q, %v", name, content.Data, err)
		}
	}
	if got := fmt.Sprint(both.List("."), both.List("two/base"), own.List(".")); got != "[{apps 2} {one 2} {two 2}] [{db.yaml 1}] [{apps 2}]" {
		t.Errorf("the folders hold %s", got)
	}
	if !both.IsForeign("one/vendor/a.yaml") || both.Origin("one/base/db.yaml") != "db" || both.Serial() == own.Serial() {
		t.Error("the mount has lost what its artifact knows")
	}
}
