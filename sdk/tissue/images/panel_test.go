package images

import (
	"errors"
	"strings"
	"testing"
)

func TestPanelsNameChannels(t *testing.T) {
	for name, c := range map[string]struct{ own, panel string }{
		"a list":                       {",,", "DAPI\nCD3\nCD20"},
		"one line":                     {",,", "DAPI,CD3,CD20"},
		"steinbock":                    {",,", "channel,name,keep\nIr191,DAPI,1\nXe131,gas,0\nEr170,CD3,1\nDy161,CD20,1"},
		"steinbock through pandas":     {",,", "channel,name,keep\nIr191,DAPI,1.0\nXe131,gas,0.0\nEr170,CD3,1.0\nCD20,,1.0"},
		"metals in another order":      {"Ir191,Er170,Dy161", "channel,name\nDy161,CD20\nEr170,CD3\nIr191,DAPI\nXe131,gas"},
		"MCMICRO, sorted by name":      {",,", "channel_number,marker_name\n10.0,CD20\n2.0,CD3\n1.0,DAPI"},
		"numbered again in each cycle": {",,", "cycle,channel_number,marker_name\n2,1,CD20\n1,2,CD3\n1,1,DAPI"},
		"a row that was removed":       {",,", "marker_name,remove\nDAPI,\nBlank,TRUE\nCD3,FALSE\nCD20,NA"},
		"a row yet to be removed":      {",,", "marker_name,remove\nDAPI,\nCD3,TRUE\nCD20,"},
	} {
		var rows [][]string
		for line := range strings.SplitSeq(c.panel, "\n") {
			rows = append(rows, strings.Split(line, ","))
		}
		p, err := parsePanel(rows)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got, err := (Options{panel: p}).channelNames(strings.Split(c.own, ",")); err != nil || strings.Join(got, " ") != "DAPI CD3 CD20" {
			t.Errorf("%s gave %q, %v; want DAPI, CD3 and CD20", name, got, err)
		}
	}
}

func TestOwnNamesInAnotherOrderAreRefused(t *testing.T) {
	for _, c := range []struct {
		own, given string
		refused    bool
	}{
		{"MarkA,MarkB", "MarkB,MarkA", true},
		{"DAPI,PD-1,Cy5", "DAPI,CD8,pd1", true},
		{"Er170_CD3,Dy161_CD20", "CD20,CD3", true},
		{"Er170_CD3,Dy161_CD20", "CD3,CD20", false},
		{"DAPI,FITC,Cy5", "DAPI,CD3,CD8", false},
		{"DAPI,FITC,Hoechst,FITC", "DAPI_1,CD3,DAPI,CD8", false},
		{"CD45,CD45-RO", "CD45,CD45RO", false},
	} {
		own := strings.Split(c.own, ",")
		_, err := Options{Channels: strings.Split(c.given, ",")}.channelNames(own)
		if errors.Is(err, ErrOrder) != c.refused {
			t.Errorf("%s for %s: got %v; want it refused: %v", c.given, c.own, err, c.refused)
		}
		if _, err := (Options{Channels: strings.Split(c.given, ","), TrustChannels: true}).channelNames(own); err != nil {
			t.Errorf("%s for %s, trusted: %v", c.given, c.own, err)
		}
	}
}
