package wire

// Scope is a picture of one window, published only while someone asks api.watch for it.
// Its byte strings travel as base64, which keeps the message flat.
type Scope struct {
	Envelope
	Rig     string `json:"rig"`
	Channel string `json:"channel"`
	Index   int64  `json:"index"`
	// Rate is samples a second, and Seconds the window's length.
	Rate    float64 `json:"rate"`
	Seconds float64 `json:"window_s"`
	// Mel is each mel band's loudest moment, lowest band first, in half decibels over MelFloor.
	// MelFloor is in decibels over one unit of the samples squared.
	Mel      []byte  `json:"mel"`
	MelFloor float32 `json:"mel_floor_db"`
	// Raw and Denoised are the least and the greatest sample of each stretch of the
	// window, as little-endian float32. A few messages a second have them.
	Raw      []byte `json:"raw,omitempty"`
	Denoised []byte `json:"denoised,omitempty"`
}
