package model

// Progress shows how far a long job, such as training, has come. The job calls it at the start of
// each stage, with the number of steps in that stage, or 0 if the number is not known.
type Progress func(label string, steps int) Stage

// Stage is one stage of a long job. Its methods may be called from several goroutines.
type Stage interface {
	// Add counts more steps as done.
	Add(steps int)
	// Done ends the stage. Later calls do nothing, so it may be deferred as well.
	Done()
}

// Start begins a stage. A nil Progress shows nothing.
func (p Progress) Start(label string, steps int) Stage {
	if p == nil {
		return silentStage{}
	}
	return p(label, steps)
}

type silentStage struct{}

func (silentStage) Add(int) {}
func (silentStage) Done()   {}
