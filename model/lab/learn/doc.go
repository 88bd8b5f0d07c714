// Package learn gives one channel of a rig a countdown that it learns while the
// experiment runs. The rig knows the truth about each cycle as soon as it ends,
// so it is its own teacher.
//
// A [Learner] takes rows of measurements in time order, failure marks and
// readings of targets such as the shear stress. After one whole cycle it counts
// down by the lengths of the past cycles. From the third on it also fits models
// after each failure, and blends all of these by their recent errors.
//
// Each estimate uses only what was given before it. Times are in seconds from
// any origin. The package knows no transport, logger or wall clock, and its
// memory is bounded however long a run or a cycle lasts.
package learn
