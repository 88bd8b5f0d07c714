package lab

// NextFailures returns the failures that are known to lie within about two seconds after the newest
// window, on the axis of [Result.Seconds]. If the input ends there, no result will bring them.
func (c *Channel) NextFailures() []float64 { return c.timeline.near() }
