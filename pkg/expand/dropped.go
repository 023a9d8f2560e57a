package expand

import "github.com/keelson/keelson/pkg/finding"

// ResourceSetDropped is something that a template gives and the operator leaves out.
const ResourceSetDropped finding.Code = "resourceset-dropped"
