package helm

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/keelson/keelson/internal/store"
	"github.com/keelson/keelson/pkg/manifest"
)

// keptUnused is how long an output stays on disk without being used.
const keptUnused = 30 * 24 * time.Hour

// On disk, a release's key leads to the questions that its chart has been seen
// to ask, and that key with their answers leads to the output.

func (a answers) under(key manifest.Digest) manifest.Digest {
	parts := []any{key}
	for _, q := range a.questions() {
		parts = append(parts, q.AllAPIs, q.API, q.Kind, q.Namespace, q.Name, a[q])
	}
	return manifest.Sum(parts...)
}

func (r *Renderer) recall(key manifest.Digest, release Release) (answers, *Output) {
	known := answers{}
	var questions []question
	get(r.store, key, &questions)
	for _, q := range questions {
		known[q] = release.answer(q).digest()
	}
	var out Output
	if !get(r.store, known.under(key), &out) || !r.shared.getSpecs(r.store, out.Objects) {
		return known, nil
	}
	return known, &out
}

// keep leaves out what rests on looked-up objects: the questions can be read
// without the answers, and a later one may quote an earlier answer.
func (r *Renderer) keep(key manifest.Digest, known answers, out Output) {
	if r.store == "" || known.foundObjects() {
		return
	}
	out.Objects = r.shared.putSpecs(r.store, out.Objects)
	put(r.store, known.under(key), out)
	if len(known) > 0 {
		put(r.store, key, known.questions())
	}
}

func get(disk store.Store, key manifest.Digest, into any) bool {
	data, found := disk.Get(key)
	return found && json.Unmarshal(data, into) == nil
}

// put is silent about a cache that cannot be written, which only costs time.
func put(disk store.Store, key manifest.Digest, value any) {
	if data, err := json.Marshal(value); err == nil {
		_ = disk.Put(key, data)
	}
}

// program stands for the code that renders: its modules' versions or, for a
// build whose version does not fix its source, the executable.
var program = sync.OnceValue(func() manifest.Digest {
	info, ok := debug.ReadBuildInfo()
	if ok && strings.HasPrefix(info.Main.Version, "v") && !strings.HasSuffix(info.Main.Version, "+dirty") {
		return manifest.Sum(info.String())
	}
	executable, _ := os.Executable()
	file, err := os.Stat(executable)
	if err != nil {
		return manifest.Sum(time.Now().UnixNano())
	}
	return manifest.Sum(fmt.Sprint(file.Size(), file.ModTime().UnixNano()))
})
