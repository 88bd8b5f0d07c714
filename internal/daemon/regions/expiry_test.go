package regions

import (
	"testing"
	"time"

	"github.com/labquake/streamd/internal/config"
	"github.com/labquake/streamd/wire"
)

func TestAnAlertOutlivesAnOutageButNotADeadFeed(t *testing.T) {
	moved := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	i := &issuer{region: &region{name: "r", settings: &regionSettings{Region: config.DefaultRegion("r")}}, progress: progress{at: moved}}
	i.state.Alert = true
	if i.expireAlert(moved.Add(23 * time.Hour)) {
		t.Error("the alert ended within a day")
	}
	if !i.expireAlert(moved.Add(25*time.Hour)) || i.expireAlert(moved.Add(26*time.Hour)) {
		t.Fatal("the alert must end once, after a day")
	}
	if sent := i.state.Unsent; len(sent) != 1 || sent[0].Active || sent[0].Status != wire.Stale {
		t.Errorf("the alerts are %+v", sent)
	}
}
