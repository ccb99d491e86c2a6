// Package export writes trained functions as ONNX models, and reads them back. The ONNX file is the saved
// model: there is no other format.
//
// Models use IR version 7 and opset 13. [Marshal] and [Unmarshal] are driven by the op table, so a new op
// needs no code here. [Check] runs a model through onnx-go, an independent reader.
//
// [ReadAgent] makes a trainable sender or receiver of another program's file, and [Backend] offers escell's engine
// to users of onnx-go. Both also read ops that the table lacks, such as Gemm and LSTM, by expanding them.
// Package runtimes rewrites a sender for runtimes that know fewer ops.
package export
