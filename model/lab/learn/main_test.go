package learn_test

import (
	"testing"

	"github.com/labquake/streamd/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.SeedProperties()
	m.Run()
}
