// Fetches a URL with Go's default transport, which takes its proxy and trust store from the environment.
//
// usage: proxy_client URL
package main

import (
	"log"
	"net/http"
	"os"
	"time"
)

func main() {
	client := http.Client{Timeout: 4 * time.Second}
	if _, err := client.Get(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
