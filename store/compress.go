package store

import (
	"bytes"
	"compress/gzip"
	"io"
	"sync"
)

// A compressor's tables take longer to make than a piece takes to compress.
var compressors = sync.Pool{New: func() any {
	writer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return writer
}}

// Compress returns what a column of compressed text holds. Call it before the write, which holds up all others.
func Compress(text []byte) []byte {
	var compressed bytes.Buffer
	writer := compressors.Get().(*gzip.Writer)
	defer compressors.Put(writer)
	writer.Reset(&compressed)
	_, _ = writer.Write(text) // a buffer does not fail
	_ = writer.Close()
	return compressed.Bytes()
}

// Decompress undoes [Compress].
func Decompress(compressed []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
