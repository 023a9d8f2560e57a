// Package guard says whether a write to a live object will last.
//
// A [Change] is one request to the API server. [Evidence] is what is known about
// the object's owners: Flux, Argo CD or Helm. [Judge] turns the two into a
// [Verdict]: what becomes of each written field, when and why, and what would
// make it last. Lack of evidence is never reported as [Stays].
//
// The package does no I/O and changes none of its arguments. Package evidence
// gathers its input. A verdict names fields and never holds their values.
package guard
