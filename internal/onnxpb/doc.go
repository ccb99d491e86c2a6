// Package onnxpb holds the generated types of the ONNX file format.
package onnxpb

//go:generate python3 -m grpc_tools.protoc -I../.. --go_out=../.. --go_opt=paths=source_relative internal/onnxpb/model.proto

// TargetKey is the metadata entry that names the runtime for which a model was rewritten.
const TargetKey = "escell.target"
