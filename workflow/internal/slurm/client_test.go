package slurm

import "testing"

func TestLargestArrayHeedsBothLimits(t *testing.T) {
	for config, want := range map[string]int{
		"":                                 1001,
		"MaxArraySize            = 40000":  40000,
		"A = 1\nMaxArraySize = 0\nB = 2\n": 0,
		"MaxArraySize = 100001\nSchedulerParameters = bf_continue,max_array_tasks=500,defer": 500,
	} {
		if got := largestArray(config); got != want {
			t.Errorf("%q: got %d; want %d", config, got, want)
		}
	}
}

func TestOnlyKnownEndsEndAJob(t *testing.T) {
	for state, want := range map[string]bool{"COMPLETING": true, "REQUEUE_HOLD": true, "A_NEW_STATE": true, "NODE_FAIL": false, "COMPLETED": false} {
		if got := (element{state: state}).active(); got != want {
			t.Errorf("%s: active is %v; want %v", state, got, want)
		}
	}
}
