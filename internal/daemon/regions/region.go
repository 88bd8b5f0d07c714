package regions

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/labquake/streamd/internal/daemon/lease"
	"github.com/labquake/streamd/internal/daemon/routine"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/wire"
)

// retryAfter is the pause before a region that met an error is loaded again.
const retryAfter = time.Second

func regionLease(name string) string { return "the region " + name }

// region waits for its lease, and runs an issuer for as long as it has it.
type region struct {
	service  *Service
	name     string
	settings *regionSettings
	feed     *feed
	lease    *lease.Lease
	changed  chan struct{}
	stop     func()
	reload   atomic.Pointer[context.CancelFunc] // ends the present issuer, so that another is loaded
	saved    bool                               // the store has held its state

	view atomic.Pointer[view] // nil unless the region is being served
}

// Report is a region's status and its newest forecast.
type Report struct {
	Status wire.CatalogStatus
	Latest wire.CatalogPrediction
}

// view is what an issuer shows to other goroutines after each batch.
type view struct {
	Report
	position uint64
	progress time.Time
	read     func(func(*forecast.Region))
	maps     *mapCache
}

func (s *Service) startRegion(name string, settings *regionSettings, f *feed) *region {
	r := &region{service: s, name: name, settings: settings, feed: f, changed: make(chan struct{}, 1)}
	r.lease = s.keeper.Claim(regionLease(name), func() {
		select {
		case r.changed <- struct{}{}:
		default:
		}
	})
	stop := routine.Start(r.run)
	r.stop = func() {
		stop()
		r.lease.Release()
	}
	return r
}

func (r *region) run(ctx context.Context) {
	for r.await(ctx, lease.Held) {
		if err := r.serve(ctx); err != nil {
			r.service.bus.Errors.Report("region "+r.name, err)
			select {
			case <-ctx.Done():
			case <-time.After(retryAfter):
			}
		}
	}
}

// await returns true once the lease is in a state, or false if ctx ends first.
func (r *region) await(ctx context.Context, state lease.State) bool {
	for ctx.Err() == nil && r.lease.State() != state {
		select {
		case <-ctx.Done():
		case <-r.changed:
		}
	}
	return ctx.Err() == nil
}

// serve goes on while the lease is merely unconfirmed: the store refuses the state of an owner that has been replaced.
func (r *region) serve(parent context.Context) error {
	ctx, cancel := context.WithCancel(parent)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer cancel()
	defer r.view.Store(nil)
	r.reload.Store(&cancel)

	helpers.Go(func() {
		r.await(ctx, lease.Standby)
		cancel()
	})
	err := r.issue(ctx, &helpers)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// issue runs an issuer, and a new one after each fit of the model. The last one's view stays up while the next loads.
func (r *region) issue(ctx context.Context, helpers *sync.WaitGroup) error {
	t, err := loadTrainer(ctx, r)
	if err != nil {
		return err
	}
	issuer, err := loadIssuer(ctx, r, t)
	if err != nil {
		return err
	}
	if r.settings.area != nil {
		helpers.Go(func() { t.run(ctx) })
	}
	if poll := r.settings.poller.Run; poll != nil {
		helpers.Go(func() {
			if err := poll(ctx, r.service.bus); err != nil {
				r.service.bus.Errors.Report("feed "+r.feed.name, err)
			}
		})
	}
	for {
		if err := issuer.follow(ctx); err != nil {
			return err
		}
		if issuer, err = loadIssuer(ctx, r, t); err != nil {
			return err
		}
	}
}

// catchUp waits until the region has issued the forecasts of all that its feed has stored.
func (r *region) catchUp(ctx context.Context) {
	if r.view.Load() == nil || !r.service.keeper.Stored() {
		return
	}
	end, err := r.service.store.End(ctx, r.feed.name)
	for v := r.view.Load(); err == nil && v != nil && v.position < end && ctx.Err() == nil; v = r.view.Load() {
		time.Sleep(5 * time.Millisecond)
	}
}

func (r *region) report(now time.Time) (Report, bool) {
	v := r.view.Load()
	if v == nil || r.lease.State() != lease.Held {
		return Report{}, false
	}
	report := v.Report
	status := &report.Status
	status.Time = now.UTC()
	status.Feed, status.Instance = r.feed.name, r.service.bus.Instance
	status.Rejected, status.LastRejection = r.feed.rejections()
	whyEmpty := emptyHint(status)
	if silence := now.Sub(v.progress); silence > r.settings.StaleAfter {
		status.Envelope = wire.NewEnvelope(now, wire.Stale)
		status.Hint = fmt.Sprintf("no newer event or heartbeat on %s for %v", r.service.bus.Subjects.Events(r.feed.name), silence.Round(time.Second))
	}
	status.Hint = cmp.Or(whyEmpty, status.Hint)
	return report, true
}
