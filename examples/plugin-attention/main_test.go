package main

import (
	"testing"

	"github.com/escell/escell/plugins/conformance"
)

func TestConformance(t *testing.T) { conformance.Test(t, sender) }
