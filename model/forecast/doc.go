// Package forecast turns the earthquakes of one region into forecasts.
//
// Load a bundle with [NewModel], make a [Region] from it, and give the region its
// events with [Region.Apply]. [Region.Forecast] then returns a [Result] of plain
// numbers, and [Result.Message] turns that into the message that the daemon
// publishes. [Replay] takes the forecasts from a whole catalogue in one call.
//
// The daemon and the predict, train and evaluate commands all run this code. It knows
// no NATS, logger or wall clock, so a replay gives the live result. Package
// forecasttrain, below this one, fits and scores models.
//
// The forecasts are for research. They are not a public warning.
package forecast
