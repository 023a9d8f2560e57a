// Package schema says which schema a kind has. It builds on package manifest.
//
// A [Minor] is a Kubernetes release with its built-in kinds. [CRDs] is the set
// of custom kinds that one cluster has. A [Shape] is the part of a schema that
// server-side apply knows: field names, types and list keys.
package schema
