// Package model stores trained models as bundles. A bundle is one zip: a
// versioned manifest, trees in LightGBM text and network weights in .npy.
// The packages below it fit and evaluate each kind of model on plain numbers.
package model

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// FormatVersion is the version of the bundles that this program writes. Format 2
// only adds keys and files to format 1, so the same code reads both.
const FormatVersion = 2

// Manifest says what a bundle is. Exactly one of Lab and Catalog is set.
type Manifest struct {
	Format  int              `json:"format"`
	Name    string           `json:"name"`
	Lab     *LabManifest     `json:"lab,omitempty"`
	Catalog *CatalogManifest `json:"catalog,omitempty"`
}

// Bundle is a manifest and the files that it refers to, by slash-separated name.
type Bundle struct {
	Manifest
	Files map[string][]byte
}

// Kind returns "lab" or "catalog".
func (m *Manifest) Kind() string {
	if m.Lab != nil {
		return "lab"
	}
	return "catalog"
}

// Digest returns a short name for the bundle's content.
func (b *Bundle) Digest() string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(b.Manifest) // one that was read from JSON, or can be written, encodes
	for _, name := range slices.Sorted(maps.Keys(b.Files)) {
		fmt.Fprintf(hash, "%q %x\n", name, sha256.Sum256(b.Files[name]))
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// File returns one of the bundle's files.
func (b *Bundle) File(name string) ([]byte, error) {
	data, ok := b.Files[name]
	if !ok {
		return nil, fmt.Errorf("bundle %q lacks the file %q", b.Name, name)
	}
	return data, nil
}

// Dir returns the files under dir, named relative to it.
func (b *Bundle) Dir(dir string) map[string][]byte {
	files := map[string][]byte{}
	for name, data := range b.Files {
		if relative, ok := strings.CutPrefix(name, dir+"/"); ok {
			files[relative] = data
		}
	}
	return files
}

func parseManifest(data []byte) (Manifest, error) {
	var m Manifest
	err := json.Unmarshal(data, &m)
	switch {
	// A later format may change any key, so its version is the better explanation.
	case m.Format > FormatVersion:
		return m, fmt.Errorf("the bundle has format %d and this streamd reads up to %d: upgrade streamd", m.Format, FormatVersion)
	case err != nil:
		return m, fmt.Errorf("%s: %w", manifestFile, err)
	case m.Format < 1:
		return m, errors.New(manifestFile + " has no format version")
	case (m.Lab == nil) == (m.Catalog == nil):
		return m, errors.New(manifestFile + ` must have either a "lab" or a "catalog" section`)
	case m.Catalog != nil && m.Catalog.ETAS == nil:
		return m, m.Catalog.upgrade(data)
	}
	return m, nil
}
