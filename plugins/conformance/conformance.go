package conformance

import (
	"context"
	"slices"
	"testing"

	"github.com/escell/escell/sdk"
)

// Result is the outcome of one check of one part.
type Result struct {
	Kind  sdk.Kind
	Name  string
	Check string
	// Detail says what was seen, if the check passed. Err is set if it did not.
	Detail string
	Err    error
}

// Check runs the checks on one part, with its default settings, and stops at the first that fails.
// An agent plays the first of the given games that suits it or, with none given, the first built-in one.
func Check(ctx context.Context, entry sdk.Entry, games ...sdk.Entry) []Result {
	c := &checker{entry: entry, games: games}
	var results []Result
	for _, check := range []struct {
		name string
		run  func(context.Context) (string, error)
	}{
		{"shapes", c.shapes}, {"gradients", c.gradients}, {"seeding", c.seeding}, {"beats chance", c.learning}, {"exports", c.exports},
	} {
		detail, err := check.run(ctx)
		if results = append(results, Result{entry.Kind, entry.Name, check.name, detail, err}); err != nil {
			break
		}
	}
	return results
}

// CheckAmong is [Check] for one of a plugin's parts. An agent that fails in the built-in games may be made for one
// of the plugin's own, and passes if it does there.
func CheckAmong(ctx context.Context, entry sdk.Entry, all []sdk.Entry) []Result {
	results := Check(ctx, entry)
	games := slices.DeleteFunc(slices.Clone(all), func(e sdk.Entry) bool { return e.Kind != sdk.KindGame })
	if results[len(results)-1].Err != nil && entry.Kind != sdk.KindGame && len(games) > 0 {
		if own := Check(ctx, entry, games...); own[len(own)-1].Err == nil {
			return own
		}
	}
	return results
}

// Test checks each part, among the others, in a subtest of its own.
func Test(t *testing.T, entries ...sdk.Entry) {
	t.Helper()
	for _, entry := range entries {
		t.Run(string(entry.Kind)+"/"+entry.Name, func(t *testing.T) {
			for _, result := range CheckAmong(t.Context(), entry, entries) {
				if result.Err != nil {
					t.Fatalf("%s: %v", result.Check, result.Err)
				}
				t.Logf("%s: %s", result.Check, result.Detail)
			}
		})
	}
}
