package plan

import (
	"fmt"
	"slices"

	"github.com/keelson/keelson/internal/mask"
	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/manifest"
	"github.com/keelson/keelson/pkg/render"
)

// container is an image, and the container or volume that has it.
type container struct {
	image fleet.Image
	name  string
	// namedBy is the field that has the name, if the image is in a list.
	namedBy manifest.Path
}

// images lists the containers of an object whose image is new. The earlier object may be nil.
func (c *comparison) images(earlier, object *render.Object) []Image {
	var before []container
	if earlier != nil {
		before = containersOf(earlier)
	}
	var changed []Image
	for _, now := range containersOf(object) {
		i := slices.IndexFunc(before, func(was container) bool { return was.name == now.name })
		if i >= 0 && before[i].image.Name == now.image.Name {
			continue
		}
		var image Image
		image.Container, image.After = now.shown(c.redactor.Marks(object))
		if i >= 0 {
			name, was := before[i].shown(c.redactor.Marks(earlier))
			image.Container, _ = bothHidden(image.Container, name)
			image.Before, image.After = bothHidden(was, image.After)
		}
		changed = append(changed, image)
	}
	return changed
}

// bothHidden hides the two forms of a value if either is hidden.
func bothHidden(a, b string) (string, string) {
	if a == render.Hidden || b == render.Hidden {
		return render.Hidden, render.Hidden
	}
	return a, b
}

func (c container) shown(marks *mask.Marks) (name, image string) {
	name, image = c.name, c.image.Name
	if c.namedBy != nil && marks.At(c.namedBy) != nil || marks.At(c.image.Field).HidesKey() {
		name = render.Hidden
	}
	if marks.At(c.image.Field).HidesValue() {
		image = render.Hidden
	}
	return name, image
}

// containersOf names each image by its container or volume, or else by its field.
func containersOf(object *render.Object) []container {
	var containers []container
	for _, image := range fleet.Images(object.Data) {
		c := container{name: image.Field.String(), image: image}
		for n := len(image.Field); n > 0; n-- {
			if image.Field[n-1].InList {
				c.namedBy = image.Field[:n].Key("name")
				name, _ := c.namedBy.In(object.Data)
				c.name = fmt.Sprint(name)
				break
			}
		}
		containers = append(containers, c)
	}
	return containers
}
