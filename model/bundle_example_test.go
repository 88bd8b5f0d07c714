package model_test

import (
	"bytes"
	"fmt"

	"github.com/labquake/streamd/model"
)

func ExampleRead() {
	bundle := model.Bundle{
		Manifest: model.Manifest{Name: "biax", Lab: &model.LabManifest{}},
		Files:    map[string][]byte{"notes.txt": []byte("gain 40 dB")},
	}
	packed, _ := bundle.Bytes()

	read, _ := model.Read(bytes.NewReader(packed), int64(len(packed)))
	notes, _ := read.File("notes.txt")
	fmt.Printf("%s, a %s bundle in format %d: %s\n", read.Name, read.Kind(), read.Format, notes)
	// Output: biax, a lab bundle in format 2: gain 40 dB
}
