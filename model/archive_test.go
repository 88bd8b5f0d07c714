package model

import (
	"archive/zip"
	"bytes"
	"io"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func zipOf(t testing.TB, name, content string, declaredSize uint64) []byte {
	t.Helper()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	create := func() (io.Writer, error) {
		if declaredSize > 0 {
			return archive.CreateRaw(&zip.FileHeader{Name: name, UncompressedSize64: declaredSize, CompressedSize64: uint64(len(content))})
		}
		return archive.Create(name)
	}
	w, err := create()
	if err == nil {
		_, err = w.Write([]byte(content))
	}
	if err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func TestBundleReadsBackAndPacksRepeatably(t *testing.T) {
	want := &Bundle{
		Manifest: Manifest{Format: FormatVersion, Name: "rig", Lab: &LabManifest{}},
		Files:    map[string][]byte{"a/trees.txt": []byte("tree"), "a/net/w.npy": {1, 2}, "ab/trees.txt": {3}},
	}
	path := filepath.Join(t.TempDir(), "rig.zip")
	if err := want.WriteFile(path); err != nil {
		t.Fatal(err)
	}
	got, err := ReadFile(path)
	if err != nil || !reflect.DeepEqual(got, want) || got.Digest() != want.Digest() {
		t.Fatalf("got %+v, %v", got, err)
	}
	first, _ := want.Bytes()
	second, _ := got.Bytes()
	if !bytes.Equal(first, second) {
		t.Error("equal bundles pack differently")
	}
	if dir := got.Dir("a"); len(dir) != 2 || dir["net/w.npy"] == nil {
		t.Errorf("got the directory %v", dir)
	}
	if got.Files["ab/trees.txt"][0]++; got.Digest() == want.Digest() {
		t.Error("a changed file leaves the digest as it was")
	}
}

func TestBadBundlesAreNamed(t *testing.T) {
	good := zipOf(t, manifestFile, `{"format":1,"lab":{}}`, 0)
	for want, data := range map[string][]byte{
		"cut-off":           good[:len(good)-10],
		"no manifest.json":  zipOf(t, "model.txt", "", 0),
		"unexpected end":    zipOf(t, manifestFile, `{"format":`, 0),
		"no format version": zipOf(t, manifestFile, `{"lab":{}}`, 0),
		"upgrade streamd":   zipOf(t, manifestFile, `{"format":99,"lab":[]}`, 0),
		"either":            zipOf(t, manifestFile, `{"format":1}`, 0),
		"limit":             zipOf(t, manifestFile, "{}", MaxUnpackedBytes+1),
		"damaged":           zipOf(t, manifestFile, "longer than declared", 2),
	} {
		if _, err := Read(bytes.NewReader(data), int64(len(data))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(zipOf(f, manifestFile, `{"format":1,"name":"a","lab":{}}`, 0))
	f.Add(zipOf(f, manifestFile, `{"format":1,"catalog":{}}`, 25))
	f.Fuzz(func(t *testing.T, data []byte) {
		bundle, err := Read(bytes.NewReader(data), int64(len(data)))
		if err == nil && (bundle.Format < 1 || bundle.Format > FormatVersion || (bundle.Lab == nil) == (bundle.Catalog == nil)) {
			t.Errorf("took the manifest %+v", bundle.Manifest)
		}
	})
}
