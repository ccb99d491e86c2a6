package checkpoint

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/escell/escell/export"
	"github.com/escell/escell/sdk"
)

// Identity is all that must stay the same for a training to be resumed.
type Identity struct {
	// Job holds the parts. Those from a plugin or an ONNX file are known by that file's digest.
	Job sdk.Job
	// Settings are all those of the run.
	Settings any
	// Data returns a digest of each input, under a name for an error, such as "the table". It is called only when needed.
	Data func() map[string]string
}

// Samples names the digest of a table's samples.
const Samples = "the samples"

const settingsName = "a setting"

// digests names each thing that must not change.
func (id Identity) digests() map[string]string {
	digests := id.Data()
	settings, _ := json.Marshal(id.Settings) // Settings are plain values.
	digests[settingsName] = string(settings)
	for _, origin := range id.Job.Origins() {
		digests["the plugin "+origin.Name] += origin.SHA256
	}
	for _, part := range []any{id.Job.Sender, id.Job.Receiver} {
		if file, imported := part.(*export.Agent); imported {
			digests["ONNX file "+file.Name] = file.SHA256
		}
	}
	return digests
}

// same compares two digests. Where they are settings in JSON, one that is zero is as good as one that is absent, and
// so is one that the stored settings know nothing of. So a checkpoint outlasts the adding of a setting.
func same(now, stored string) bool {
	var values [2]map[string]any
	for i, text := range []string{now, stored} {
		decoder := json.NewDecoder(strings.NewReader(text))
		if decoder.UseNumber(); decoder.Decode(&values[i]) != nil {
			return now == stored
		}
	}
	maps.DeleteFunc(values[0], func(name string, _ any) bool { _, known := values[1][name]; return !known })
	dropZeros(values[0])
	dropZeros(values[1])
	return reflect.DeepEqual(values[0], values[1])
}

// sameChoices compares only the settings whose defaults are the same in every version. Where an earlier version's
// others differ, it may be the defaults that have changed, and the user could not undo that.
func sameChoices(now, stored string) bool {
	var choices [2]struct {
		Preset       string
		Seed         uint64
		TestFraction float64 `json:"test_fraction"`
		Training     struct{ Steps int }
	}
	return json.Unmarshal([]byte(now), &choices[0]) == nil && json.Unmarshal([]byte(stored), &choices[1]) == nil && choices[0] == choices[1]
}

func dropZeros(settings map[string]any) {
	for name, value := range settings {
		table, isTable := value.(map[string]any)
		if dropZeros(table); isTable && len(table) == 0 || slices.Contains([]any{nil, false, "", json.Number("0")}, value) {
			delete(settings, name)
		}
	}
}
