package workflow

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/escell/escell/sdk/phenotypes"
)

// addGates lays a list such as "0.5,CD3=120" over a guide's gates. A bare number is for every other marker.
func addGates(guide *phenotypes.Guide, list string) error {
	for entry := range strings.SplitSeq(list, ",") {
		marker, value, named := strings.Cut(entry, "=")
		if !named {
			marker, value = phenotypes.EveryMarker, entry
		}
		if !named && strings.TrimSpace(entry) == "" {
			continue
		}
		if !named && entry != strings.Split(list, ",")[0] { // CD3=0,5 has a decimal comma.
			return fmt.Errorf("--gates: %q names no marker; write decimals with a point, and put a gate for all markers first", entry)
		}
		if err := setGate(guide, strings.TrimSpace(marker), value); err != nil {
			return fmt.Errorf("--gates: %w; write a list such as CD3=120,CD8=80, or one number for all markers", err)
		}
	}
	return nil
}

func setGate(guide *phenotypes.Guide, marker, value string) error {
	gate, err := strconv.ParseFloat(strings.TrimSpace(value), 32)
	if err != nil || math.IsNaN(gate) || math.IsInf(gate, 0) {
		return fmt.Errorf("the gate %.40q is not a number with a decimal point and no thousands separator", value)
	}
	guide.Gates = append(guide.Gates, phenotypes.MarkerGate{Marker: marker, At: float32(gate)})
	return nil
}
