package export

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"

	"google.golang.org/protobuf/proto"

	"github.com/escell/escell/internal/onnxpb"
)

// checksumKey names the last metadata entry of a file: the CRC-32 of all that comes before it. A flipped bit
// in a weight leaves a valid ONNX file, which would otherwise give wrong symbols in silence.
const checksumKey = "escell.crc32"

// marshalWithChecksum returns the bytes of a model with its checksum. Protobuf reads two messages, one after the other, as one.
func marshalWithChecksum(model *onnxpb.Model) ([]byte, error) {
	data, err := proto.MarshalOptions{Deterministic: true}.MarshalAppend(make([]byte, 0, proto.Size(model)+len(checksumOf(nil))), model)
	if err != nil {
		return nil, err
	}
	return append(data, checksumOf(data)...), nil
}

func checksumOf(data []byte) []byte {
	entry := &onnxpb.Entry{Key: new(checksumKey), Value: new(fmt.Sprintf("%08x", crc32.ChecksumIEEE(data)))}
	tail, _ := proto.Marshal(&onnxpb.Model{MetadataProps: []*onnxpb.Entry{entry}}) // Two short strings cannot fail.
	return tail
}

// verifyChecksum checks a file that ends in a checksum. Other programs' files have none.
func verifyChecksum(data []byte) error {
	end := len(data) - len(checksumOf(nil))
	if end > 0 && bytes.Contains(data[end:], []byte(checksumKey)) && !bytes.Equal(data[end:], checksumOf(data[:end])) {
		return errors.New("the file has changed since it was written; if you edited it, remove its metadata entry " + checksumKey)
	}
	return nil
}
