// Package manifest reads YAML and JSON into objects, and says where in a file
// each field stands. It is the one place in keelson that parses YAML.
//
// A [Document] is parsed once and keeps its positions. An [Object] is the plain
// data that one [Reading] of it gives. A [Path] names a field in either.
package manifest
