// Command which prints the path of each test tool that it is given, and
// installs those that are missing.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/keelson/keelson/internal/testenv/tools"
)

func main() {
	log.SetFlags(0)
	for _, name := range os.Args[1:] {
		path, err := tools.Path(context.Background(), name)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(path)
	}
}
