package store_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keelson/keelson/internal/store"
	"github.com/keelson/keelson/pkg/manifest"
)

func put(t *testing.T, s store.Store, key, data string) (file string) {
	t.Helper()
	before, _ := filepath.Glob(filepath.Join(string(s), "*"))
	if err := s.Put(manifest.Sum(key), []byte(data)); err != nil {
		t.Fatal(err)
	}
	after, _ := filepath.Glob(filepath.Join(string(s), "*"))
	for _, name := range after {
		if !strings.Contains(strings.Join(before, "\n"), name) {
			file = name
		}
	}
	return file
}

func TestDamagedEntriesAreAbsent(t *testing.T) {
	s := store.Below(t.TempDir(), "entries")
	file, other := put(t, s, "key", "a password"), put(t, s, "other key", "other data")
	sealed, _ := os.ReadFile(file)
	if data, found := s.Get(manifest.Sum("key")); !found || string(data) != "a password" || bytes.Contains(sealed, data) {
		t.Fatalf("got %q from %q", data, sealed)
	}
	flipped := bytes.Clone(sealed)
	flipped[len(flipped)/2] ^= 1
	swapped, _ := os.ReadFile(other)
	for name, damaged := range map[string][]byte{"empty": nil, "cut": sealed[:len(sealed)-1], "flipped": flipped, "another's": swapped} {
		if err := os.WriteFile(file, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		if data, found := s.Get(manifest.Sum("key")); found {
			t.Errorf("%s: got %q", name, data)
		}
	}
}

func TestReadersNeverSeeAPartialWrite(t *testing.T) {
	s, key := store.Below(t.TempDir(), "entries"), manifest.Sum("key")
	put(t, s, "key", strings.Repeat("0", 1<<16))
	var writers sync.WaitGroup
	for _, digit := range []string{"1", "2", "3", "4"} {
		writers.Go(func() {
			for range 25 {
				err := s.Put(key, bytes.Repeat([]byte(digit), 1<<16))
				if data, found := s.Get(key); err != nil || !found || bytes.Count(data, data[:1]) != 1<<16 {
					t.Errorf("got %d bytes, found: %t, error: %v", len(data), found, err)
				}
			}
		})
	}
	writers.Wait()
}

func TestTrimDeletesOnlyItsOwnUnusedEntries(t *testing.T) {
	s := store.Below(t.TempDir(), "entries")
	unused, used, foreign := put(t, s, "unused", "1"), put(t, s, "used", "2"), filepath.Join(string(s), "notes.txt")
	if err := os.WriteFile(foreign, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{unused, used, foreign} {
		if err := os.Chtimes(file, time.Time{}, time.Now().AddDate(-1, 0, 0)); err != nil {
			t.Fatal(err)
		}
	}
	s.Get(manifest.Sum("used"))
	s.Trim(time.Hour)
	for file, kept := range map[string]bool{unused: false, used: true, foreign: true} {
		if _, err := os.Stat(file); (err == nil) != kept {
			t.Errorf("%s: kept should be %t", file, kept)
		}
	}
}
