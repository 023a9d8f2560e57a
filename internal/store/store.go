// Package store is keelson's disk cache. An entry is one file, which is
// replaced atomically, so any number of runs can share a cache without locks.
//
// Every entry is sealed with a key derived from the digest that it is stored
// under, and that digest is never written. So an entry can be read only by
// someone who has all the inputs behind it, and a damaged one reads as absent.
package store

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/keelson/keelson/pkg/manifest"
)

// Store is a folder of entries. The empty store keeps nothing.
type Store string

// Below returns the store in a sub-folder of a cache, or the empty store if there is no cache.
func Below(cache, name string) Store {
	if cache == "" {
		return ""
	}
	return Store(filepath.Join(cache, name))
}

const day = 24 * time.Hour

func (s Store) file(key manifest.Digest) string {
	name := manifest.Sum("name", key)
	return filepath.Join(string(s), hex.EncodeToString(name[:]))
}

func seal(key manifest.Digest) cipher.AEAD {
	secret := manifest.Sum("seal", key)
	// Neither call can fail for a key of this size.
	block, _ := aes.NewCipher(secret[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// Get returns an entry, if it is there and whole.
func (s Store) Get(key manifest.Digest) ([]byte, bool) {
	if s == "" {
		return nil, false
	}
	file := s.file(key)
	sealed, err := os.ReadFile(file)
	if err != nil {
		return nil, false
	}
	if info, err := os.Stat(file); err == nil && time.Since(info.ModTime()) > day {
		_ = os.Chtimes(file, time.Time{}, time.Now()) // a read-only cache still serves
	}
	data, err := seal(key).Open(sealed[:0], nil, sealed, nil)
	return data, err == nil
}

// Put stores an entry, in place of any other.
func (s Store) Put(key manifest.Digest, data []byte) error {
	if s == "" {
		return errors.New("there is no cache folder")
	}
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return err
	}
	file := s.file(key)
	temp, err := os.CreateTemp(string(s), filepath.Base(file)+".*")
	if err != nil {
		return err
	}
	_, err = temp.Write(seal(key).Seal(nil, nil, data, nil))
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), file)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// Trim deletes the entries that have not been used for the given time, and
// leaves all other files alone. It looks at most once a day.
func (s Store) Trim(unused time.Duration) {
	mark := filepath.Join(string(s), "trimmed")
	if info, err := os.Stat(mark); s == "" || err == nil && time.Since(info.ModTime()) < day {
		return
	}
	if os.WriteFile(mark, nil, 0o600) != nil {
		return
	}
	ours := regexp.MustCompile(`^[0-9a-f]{64}(\.[0-9]+)?$`)
	entries, _ := os.ReadDir(string(s))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && ours.MatchString(entry.Name()) && time.Since(info.ModTime()) > unused {
			_ = os.Remove(filepath.Join(string(s), entry.Name()))
		}
	}
}
