package gitref

import (
	"regexp"
	"strings"
)

var (
	// scpForm is user@host:path, which Git takes for SSH.
	scpForm      = regexp.MustCompile(`^([^/@:]+@[^/:]+):/?([^/])`)
	addressNoise = regexp.MustCompile(`^\w+://([^/@]*@)?|:22\b|(\.git)?/*$`)
)

// Address gives a repository's URL without credentials, and without what differs between HTTPS and SSH.
func Address(url string) string {
	return addressNoise.ReplaceAllString(scpForm.ReplaceAllString(strings.ToLower(url), "ssh://$1/$2"), "")
}
