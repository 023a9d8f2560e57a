package expand

import "github.com/keelson/keelson/pkg/render"

// lookedUp notes an object that the template function lookup returns.
func (v *values) lookedUp(object *render.Object) { v.inherit(object, nil) }
