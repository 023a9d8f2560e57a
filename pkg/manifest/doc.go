// Package manifest reads YAML and JSON into objects, says where in a file each
// field stands, and holds the limits on what keelson reads.
//
// A [Document] is parsed once and keeps its positions. An [Object] is the plain
// data that one [Reading] of it gives. A [Path] names a field in either.
// Where the verdict must be kubectl's, [Split] and [Decode] call its decoder.
package manifest
