package rank

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
)

// spill holds postings in a file, where they are searched in place. The file has no name, so it goes with the index
// or the process.
type spill struct {
	file    *os.File
	size    int64
	runs    []run // oldest first
	failure atomic.Pointer[error]
}

// run is what one spill wrote: occurrences, by key and then by entry.
type run struct {
	start, end int64
	firstKeys  []key // of each block
}

const (
	keyBytes    = 8
	recordBytes = keyBytes + 8
	blockBytes  = 256 * recordBytes
	bufferBytes = 16 * blockBytes
)

func appendRecord(records []byte, k key, p posting) []byte {
	records = binary.LittleEndian.AppendUint64(records, uint64(k))
	return binary.LittleEndian.AppendUint64(records, uint64(p.entry)<<32|uint64(p.count)<<16|uint64(p.first))
}

func parseRecord(record []byte) occurrence {
	packed := binary.LittleEndian.Uint64(record[keyBytes:])
	return occurrence{key(binary.LittleEndian.Uint64(record)), posting{entry: int32(packed >> 32), count: uint16(packed >> 16), first: uint16(packed)}}
}

// SpillableBytes is how much of [Index.Bytes] a spill would free.
func (x *Index) SpillableBytes() int { return x.postings.bytes }

// Spill moves the postings to a file in the folder, which changes no result. If it fails, the index is as it was.
func (x *Index) Spill(folder string) error {
	if err := x.spill.open(folder); err != nil {
		return err
	}
	if err := x.spill.write(&x.postings); err != nil {
		return err
	}
	x.postings = newPostings()
	return nil
}

// Err says whether a search has ever failed to read spilled postings. Its result then lacked them.
func (x *Index) Err() error {
	if failure := x.spill.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// open leaves closing to the garbage collector, as a search may outlast the dropping of its index.
func (s *spill) open(folder string) error {
	if s.file != nil {
		return nil
	}
	file, err := os.CreateTemp(folder, "index-*")
	if err != nil {
		return err
	}
	if err := os.Remove(file.Name()); err != nil {
		return errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	s.file = file
	return nil
}

func (s *spill) write(ps *postings) error {
	out := bufio.NewWriterSize(io.NewOffsetWriter(s.file, s.size), bufferBytes)
	r := run{start: s.size, end: s.size}
	for _, k := range ps.keys() {
		for _, p := range ps.of(k) {
			if (r.end-r.start)%blockBytes == 0 {
				r.firstKeys = append(r.firstKeys, k)
			}
			if _, err := out.Write(appendRecord(out.AvailableBuffer(), k, p)); err != nil {
				return err
			}
			r.end += recordBytes
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	s.runs = append(s.runs, r)
	s.size = r.end
	return nil
}

func (s *spill) bytes() int { return int(s.size / blockBytes * keyBytes) }

// span returns the part of the file in which a key can be.
func (r run) span(k key) (from, to int64) {
	first, _ := slices.BinarySearch(r.firstKeys, k)
	beyond := sort.Search(len(r.firstKeys), func(i int) bool { return r.firstKeys[i] > k })
	return r.start + int64(max(0, first-1))*blockBytes, min(r.end, r.start+int64(beyond)*blockBytes)
}

var readBuffers = sync.Pool{New: func() any { return new([bufferBytes]byte) }}

// of returns a term's postings, with those of removed memories.
func (s *spill) of(k key) []posting {
	if len(s.runs) == 0 {
		return nil
	}
	buffer := readBuffers.Get().(*[bufferBytes]byte)
	defer readBuffers.Put(buffer)
	var found []posting
	for _, r := range s.runs {
		from, to := r.span(k)
		if to-from > blockBytes {
			found = slices.Grow(found, int(to-from)/recordBytes)
		}
		for ; from < to; from += bufferBytes {
			records := buffer[:min(to-from, bufferBytes)]
			if _, err := s.file.ReadAt(records, from); err != nil {
				s.failure.Store(&err)
				return nil
			}
			for record := range slices.Chunk(records, recordBytes) {
				if o := parseRecord(record); o.key == k {
					found = append(found, o.posting)
				}
			}
		}
	}
	return found
}
