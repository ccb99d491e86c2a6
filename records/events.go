package records

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of TensorBoard's messages Event, Summary and Summary.Value.
const (
	eventTime, eventStep, eventVersion, eventSummary = 1, 2, 3, 5
	summaryValue                                     = 1
	valueTag, valueNumber                            = 1, 2
)

// Events returns a Writer of a TensorBoard event file. Its scalars are "training/loss", "validation/NAME", and the
// parts' own figures under their names.
// TensorBoard finds a file by the word "tfevents" in its name.
func Events(w io.Writer) Writer {
	started := false
	return func(entry Entry) error {
		var out, summary []byte
		event := protowire.AppendFixed64(protowire.AppendTag(nil, eventTime, protowire.Fixed64Type), math.Float64bits(entry["time"]))
		if !started {
			out, started = appendRecord(out, appendField(event, eventVersion, []byte("brain.Event:2"))), true
		}
		for _, name := range slices.Sorted(maps.Keys(entry)) {
			tag := "validation/" + name
			switch {
			case name == "step" || name == "time":
				continue
			case name == "loss":
				tag = "training/loss"
			case strings.Contains(name, "/"):
				tag = name
			}
			value := protowire.AppendTag(appendField(nil, valueTag, []byte(tag)), valueNumber, protowire.Fixed32Type)
			summary = appendField(summary, summaryValue, protowire.AppendFixed32(value, math.Float32bits(float32(entry[name]))))
		}
		event = protowire.AppendVarint(protowire.AppendTag(event, eventStep, protowire.VarintType), uint64(entry["step"]))
		_, err := w.Write(appendRecord(out, appendField(event, eventSummary, summary)))
		return err
	}
}

func appendField(message []byte, field protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, field, protowire.BytesType), content)
}

// appendRecord frames an event as a TFRecord: its length and then itself, each followed by a masked CRC-32C.
func appendRecord(out, event []byte) []byte {
	for _, part := range [][]byte{binary.LittleEndian.AppendUint64(nil, uint64(len(event))), event} {
		sum := crc32.Checksum(part, crc32.MakeTable(crc32.Castagnoli))
		out = binary.LittleEndian.AppendUint32(append(out, part...), bits.RotateLeft32(sum, -15)+0xa282ead8)
	}
	return out
}
