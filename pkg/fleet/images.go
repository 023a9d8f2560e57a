package fleet

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// ImageList gathers the images of rendered objects. The zero value is ready to use.
type ImageList struct {
	mu       sync.Mutex
	clusters map[string]map[string]bool
}

// Add is an [Encoder] that notes an owner's images, and gives no text.
func (l *ImageList) Add(cluster *Rendered, owner *render.Owner) ([]byte, error) {
	var images []string
	for _, object := range owner.Objects {
		for _, image := range Images(object.Data) {
			images = append(images, image.Name)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.clusters == nil {
		l.clusters = map[string]map[string]bool{}
	}
	for _, image := range images {
		if l.clusters[image] == nil {
			l.clusters[image] = map[string]bool{}
		}
		l.clusters[image][cluster.Name] = true
	}
	return nil, nil
}

// Write writes one line for each image, in lexical order: its name, or {"image", "clusters"}.
func (l *ImageList) Write(w io.Writer, asJSON bool) error {
	for _, image := range slices.Sorted(maps.Keys(l.clusters)) {
		var err error
		if asJSON {
			err = json.NewEncoder(terminal.JSON(w)).Encode(map[string]any{"image": image, "clusters": slices.Sorted(maps.Keys(l.clusters[image]))})
		} else {
			_, err = fmt.Fprintln(w, terminal.Escape(image))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Image is an image that an object uses, and the field that names it.
type Image struct {
	Name  string
	Field manifest.Path
}

// Images finds the images of containers and image volumes at any depth, so in
// custom resources too, and the spec.image or spec.imageName that many operators take.
func Images(object manifest.Object) (images []Image) {
	// These hold schemas, values and templates, whose results are objects of their own.
	if group := object.ID().Group; group == "apiextensions.k8s.io" || group == render.OperatorGroup || strings.HasSuffix(group, ".toolkit.fluxcd.io") {
		return nil
	}
	for path, leaf := range object.Leaves() {
		keyAt := func(up int) string { return path[max(len(path)-1-up, 0)].Key }
		inContainer := keyAt(0) == "image" && slices.Contains([]string{"containers", "initContainers", "ephemeralContainers"}, keyAt(2))
		inVolume := keyAt(0) == "reference" && keyAt(1) == "image"
		inSpec := len(path) == 2 && keyAt(1) == "spec" && (keyAt(0) == "image" || keyAt(0) == "imageName")
		if image, _ := leaf.(string); image != "" && (inContainer || inVolume || inSpec) {
			images = append(images, Image{image, slices.Clone(path)})
		}
	}
	slices.SortFunc(images, func(a, b Image) int { return strings.Compare(a.Field.String(), b.Field.String()) })
	return images
}
