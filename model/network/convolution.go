package network

import (
	"github.com/tphakala/simd/f32"

	"github.com/labquake/streamd/model/network/internal/kernel"
)

// convolution is the geometry of an unpadded, dilated, square convolution of the image.
type convolution struct {
	name           string
	size, dilation int
}

// convolutions run side by side. Both span 13 pixels, so both give 4x4 maps.
var convolutions = [...]convolution{{"conv5x5", 5, 3}, {"conv7x7", 7, 2}}

func (c convolution) taps() int      { return c.size * c.size }
func (c convolution) side() int      { return imageSide - c.dilation*(c.size-1) }
func (c convolution) positions() int { return c.side() * c.side() }

// eachRun pairs every stretch of patches with the pixels that it stands for. The image has a row
// for each pixel. The patches have a row for each tap, and a column for each position and example,
// which turns the convolution into one matrix product.
func (c convolution) eachRun(patches, image kernel.Matrix, visit func(patch, pixels []float32)) {
	side := c.side()
	run, next := side*image.Cols, patches.Data
	for tapY := range c.size {
		for tapX := range c.size {
			for y := range side {
				first := (y+tapY*c.dilation)*imageSide + tapX*c.dilation
				visit(next[:run], image.Data[first*image.Cols:][:run])
				next = next[run:]
			}
		}
	}
}

// gather fills patches from the image.
func (c convolution) gather(patches, image kernel.Matrix) {
	c.eachRun(patches, image, func(patch, pixels []float32) { copy(patch, pixels) })
}

// scatter adds the patches' gradient to the image's.
func (c convolution) scatter(image, patches kernel.Matrix) {
	c.eachRun(patches, image, func(patch, pixels []float32) { f32.Add(pixels, pixels, patch) })
}
