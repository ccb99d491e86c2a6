package runfolder

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/escell/escell/export"
	"github.com/escell/escell/sdk/graph"
)

// keyFormat is the metadata that holds a model's format.
const keyFormat = "escell.format"

// NewModel returns a trained function as a run's model. Each value of the metadata is stored as JSON.
func NewModel(f graph.Function, metadata map[string]any) (export.Model, error) {
	model := export.Model{Function: f, Metadata: map[string]string{keyFormat: strconv.Itoa(Format)}}
	for key, value := range metadata {
		text, err := json.Marshal(value)
		if err != nil {
			return model, fmt.Errorf("the metadata %s: %w", key, err)
		}
		model.Metadata[key] = string(text)
	}
	return model, nil
}

// ReadMetadata decodes a model's metadata into the pointers under their keys, after checking its format.
// A key that the model lacks leaves its value alone.
func ReadMetadata(model export.Model, into map[string]any) error {
	format, _ := strconv.Atoi(model.Metadata[keyFormat])
	if err := CheckFormat(format); err != nil {
		return err
	}
	for key, pointer := range into {
		if text, stored := model.Metadata[key]; stored {
			if err := json.Unmarshal([]byte(text), pointer); err != nil {
				return fmt.Errorf("its metadata %s is damaged: %w", key, err)
			}
		}
	}
	return nil
}

// CheckExport reads a model's file back through onnx-go, and compares it with the trained function on some rows.
func CheckExport(model export.Model, candidates int, inputs ...[]float32) error {
	file, err := export.Marshal(model)
	if err == nil {
		err = export.Check(file, model.Function, candidates, inputs...)
	}
	if err != nil {
		return fmt.Errorf("the trained agents failed the check of their export: %w", err)
	}
	return nil
}
