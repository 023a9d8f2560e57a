package plan

import (
	"fmt"
	"slices"

	"github.com/keelson/keelson/pkg/fleet"
	"github.com/keelson/keelson/pkg/render"
)

// images lists the containers of an object whose image is new. The earlier object may be nil.
func (c *comparison) images(earlier, object *render.Object) []Image {
	var before []Image
	if earlier != nil {
		before = c.containers(earlier)
	}
	var changed []Image
	for _, now := range c.containers(object) {
		if i := slices.IndexFunc(before, func(was Image) bool { return was.Container == now.Container }); i >= 0 {
			now.Before = before[i].After
		}
		if now.Before != now.After {
			changed = append(changed, now)
		}
	}
	return changed
}

// containers names each image by its container or volume, or else by its field.
func (c *comparison) containers(object *render.Object) []Image {
	var images []Image
	for _, image := range fleet.Images(object.Data) {
		name := image.Field.String()
		for n := len(image.Field); n > 0; n-- {
			if item, _ := image.Field[:n].Key("name").In(object.Data); image.Field[n-1].InList {
				name = fmt.Sprint(item)
				break
			}
		}
		if object.IsSensitive(image.Field) {
			image.Name = render.Hidden
		}
		images = append(images, Image{Container: c.masker.Text(name), After: c.masker.Text(image.Name)})
	}
	return images
}
