// Command keelson tells Kubernetes operators what GitOps will do before it does it.
package main

import (
	"os"

	"github.com/keelson/keelson/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }
