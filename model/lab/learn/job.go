package learn

// FitShare is the share of a typical cycle that a fit is given. A model takes
// effect at the first row that long after the row at which its fit began, so
// that results do not depend on how fast the fit ran.
const FitShare = 0.1

// job is one fit.
type job struct {
	due      float64
	late     bool
	restores bool // it fits a saved state, and is due at once
	done     chan struct{}
	model    *model // set once done is closed
}

// tendJob installs a model that is due, and begins the next fit if a cycle has ended.
func (l *Learner) tendJob(wait bool) {
	if j := l.job; j != nil && l.run.now >= j.due {
		if wait {
			<-j.done
		}
		select {
		case <-j.done:
			l.model, l.job = j.model, nil
			l.follower = l.newFollower()
		default:
			if !j.late && !j.restores {
				j.late = true
				l.lateFits++
			}
		}
	}
	if l.job == nil && l.refit {
		l.beginJob()
	}
}

func (l *Learner) beginJob() {
	j := &job{due: l.run.now + FitShare*l.clock.typical, done: make(chan struct{})}
	cycles, columns, pause := l.memory.Cycles, l.layout, l.config.Pause
	run := func() {
		j.model = fit(cycles, columns, pause)
		close(j.done)
	}
	l.job, l.refit = j, false
	if l.config.Background == nil {
		run()
	} else {
		l.config.Background(run)
	}
}
