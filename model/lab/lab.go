// Package lab predicts when a laboratory fault will fail, from its acoustic emission.
//
// A [Rig] is one experiment. Give it samples with [Rig.Push] or rows of inputs
// with [Rig.PushRow], and, if there are any, failure marks and shear stress.
// It calls back with each channel's prediction and with the rig's joint
// countdown, which are the messages that the daemon publishes.
//
// With [Config.Learn], the rig learns from its own cycles as they end, so it
// needs no trained model.
//
// To work on several channels in parallel, push to each [Rig.Channel] from a
// goroutine that has its own [Worker].
//
// The package knows no transport, logger or wall clock, so the same input
// always gives the same predictions. Package scan reads and labels recordings,
// and package labtrain fits and scores models.
package lab

import (
	"fmt"

	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/lab/internal/sensor"
)

// Model is a loaded bundle, with its Name and the sample Rate that it was
// trained at. It never changes, and any number of rigs may share it.
type Model = sensor.Model

// NewModel checks a lab bundle and loads its models.
func NewModel(b *model.Bundle) (*Model, error) {
	m, err := sensor.NewModel(b)
	if err != nil {
		return nil, err
	}
	for _, channel := range b.Lab.Learned {
		if _, err := ParseLearned(m.Learned(channel.Name)); err != nil {
			return nil, fmt.Errorf("model %q, channel %s: %w", b.Name, channel.Name, err)
		}
	}
	return m, nil
}

// WindowResult holds what one window gives on its own: its Status, its Features
// and the single-window Estimates.
type WindowResult = sensor.WindowResult

// Worker is one goroutine's scratch space. It serves any channel and model, so
// that a channel's own memory is little more than its newest samples.
type Worker struct {
	*sensor.Worker
	window, own WindowResult // the bundle's reading of a window, and the learner's
}

// NewWorker returns a worker, which grows to what its models need.
func NewWorker() *Worker { return &Worker{Worker: sensor.NewWorker()} }
