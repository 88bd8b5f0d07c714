package daemon

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/labquake/streamd/internal/daemon/channels"
	"github.com/labquake/streamd/internal/daemon/regions"
	"github.com/labquake/streamd/wire"
)

func (d *Daemon) metricsHandler() http.Handler {
	registry := prometheus.NewRegistry()
	prometheus.WrapRegistererWithPrefix("streamd_", registry).MustRegister(
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		collector{d},
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// collector reads the streams' reports at each scrape, so a metric goes when its value does.
type collector struct{ *Daemon }

// Describe says nothing, which tells the registry that the metrics vary.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	daemon := series{out: out}
	daemon.flag("ready", "1 if the daemon takes input.", c.Ready() == nil)
	if !c.running.Load() {
		return
	}
	daemon.gauge("lab_backlog_bytes", "Samples that wait for a worker, or for the chunks before them.", float64(c.channels.Backlog()))
	if usage := c.usage.Load(); usage != nil {
		daemon.gauge("store_bytes", "The size of the stored events.", float64(usage.Bytes))
		if usage.Limit >= 0 {
			daemon.gauge("store_limit_bytes", "The size at which new events are refused.", float64(usage.Limit))
		}
	}
	if c.broker != nil {
		losses, _ := c.broker.Losses()
		daemon.gauge("store_damage", "Findings of damage that are listed in the data directory.", float64(len(losses)))
	}
	for _, report := range c.channels.Reports(time.Now()) {
		collectChannel(out, report)
	}
	for _, report := range c.regions.Reports(time.Now()) {
		collectRegion(out, report)
	}
}

func collectChannel(out chan<- prometheus.Metric, r channels.Report) {
	status := r.Status
	s := series{out, "lab_", prometheus.Labels{"rig": status.Rig, "channel": status.Channel}}
	s.service(status.Envelope, status.Service)
	s.counter("samples", "Samples taken.", status.Samples)
	s.counter("windows", "Windows published.", status.Windows)
	s.counter("skipped_windows", "Windows skipped under overload.", status.SkippedWindows)
	s.counter("lost_samples", "Samples that never came.", status.LostSamples)
	s.counter("duplicate_samples", "Samples that came again.", status.DuplicateSamples)
	s.optional("live_error_seconds", "Mean absolute error of the countdown against the failure marks.", status.LiveError)
	s.optional("recent_error_seconds", "That error over the last twelve cycles.", status.RecentError)
	s.optional("clock_error_seconds", "The error, on the same windows, of a clock that knows only the lengths of past cycles.", status.ClockError)
	s.gauge("cycles", "Whole cycles that the channel has learned from.", float64(status.Cycles))
	s.counter("late_fits", "Learned models that were not ready when they were due.", status.LateFits)
	if status.Status == wire.Stale {
		return
	}
	s.optional("ttf_seconds", "Time to failure.", r.Latest.TTF)
	s.optional("ttf_low_seconds", "Lower end of the 80% interval of the time to failure.", r.Latest.TTFLow)
	s.optional("ttf_high_seconds", "Upper end of the 80% interval of the time to failure.", r.Latest.TTFHigh)
	s.optional("imminent_probability", "Probability that failure is under 0.5 s away.", r.Latest.Imminent)
}

func collectRegion(out chan<- prometheus.Metric, r regions.Report) {
	status := r.Status
	s := series{out, "catalog_", prometheus.Labels{"region": status.Region}}
	s.service(status.Envelope, status.Service)
	s.gauge("events", "Events that the region holds.", float64(status.Events))
	s.optional("live_brier_skill", "Brier skill of the live forecasts whose horizons have closed.", status.LiveSkill)
	if !status.Clock.IsZero() {
		s.gauge("clock_timestamp_seconds", "The feed's clock.", float64(status.Clock.Unix()))
	}
	if status.Status == wire.Stale {
		return
	}
	s.optional("probability", "Probability of the model's magnitude within its horizon.", r.Latest.Probability)
	s.optional("base_rate", "The long-run value of that probability.", r.Latest.BaseRate)
	s.optional("b_value", "Gutenberg-Richter b-value of the newest events.", r.Latest.BValue)
}

// series writes the metrics of one stream.
type series struct {
	out    chan<- prometheus.Metric
	prefix string
	labels prometheus.Labels
}

func (s series) write(name, help string, kind prometheus.ValueType, value float64) {
	s.out <- prometheus.MustNewConstMetric(prometheus.NewDesc(s.prefix+name, help, nil, s.labels), kind, value)
}

func (s series) gauge(name, help string, value float64) {
	s.write(name, help, prometheus.GaugeValue, value)
}

func (s series) counter(name, help string, count int64) {
	s.write(name+"_total", help, prometheus.CounterValue, float64(count))
}

func (s series) optional(name, help string, value *float64) {
	if value != nil {
		s.gauge(name, help, *value)
	}
}

func (s series) flag(name, help string, on bool) {
	value := 0.0
	if on {
		value = 1
	}
	s.gauge(name, help, value)
}

func (s series) service(envelope wire.Envelope, service wire.Service) {
	s.gauge("status_code", "0 ok, 1 warming, 2 gap, 3 stale, 4 flat, 5 clipped, 6 out_of_range, 7 mismatch, 8 learning.", float64(envelope.StatusCode))
	s.flag("alert", "1 while the alert is raised.", service.Alert)
	s.counter("rejected", "Input that was refused.", service.Rejected)
}
