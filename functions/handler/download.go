package handler

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
)

// download is an object's Body. It remembers a failed read, since code may drop
// the error and take part of the object for the whole.
type download struct {
	body   io.Reader
	copied tempFile
	// parent, unless it is nil, fails with this one.
	parent *download

	mu     sync.Mutex
	broken error
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.body.Read(p)
	if err == nil || err == io.EOF { //nolint:errorlint // Only a bare EOF is the end of the content.
		return n, err
	}
	// The cause is not wrapped, since code often takes io.ErrUnexpectedEOF for a short file.
	d.Fail(fmt.Errorf("the download broke off: %s", err.Error()))
	return n, d.Err()
}

// File is for Object.File.
func (d *download) File(key string) (*os.File, error) {
	return d.copied.get(key, func() (io.Reader, error) { return d, nil })
}

// Fail records why the content cannot be trusted. The first reason stays.
func (d *download) Fail(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.broken == nil {
		d.broken = err
	}
	if d.parent != nil {
		d.parent.Fail(err)
	}
}

// Err is nil unless a read has failed.
func (d *download) Err() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.broken
}

// Readers of zip and Parquet make many small reads, so those are served from a few large blocks.
const (
	blockSize  = 2 << 20
	keptBlocks = 4
)

// rangedDownload is a download that can also be read at any offset.
type rangedDownload struct {
	download
	size int64
	// fetch fills p with the content at offset.
	fetch func(p []byte, offset int64) error
	// reopen starts another download of all of it.
	reopen func() (io.Reader, error)

	blocksMu sync.Mutex
	// blocks has the most recently used last.
	blocks []block
}

type block struct {
	offset  int64
	content []byte
}

// File has a download of its own, so that it does not disturb Body.
func (d *rangedDownload) File(key string) (*os.File, error) {
	file, err := d.copied.get(key, d.reopen)
	if err != nil {
		d.Fail(err)
	}
	return file, err
}

func (d *rangedDownload) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, errors.New("read at a negative offset")
	}
	d.blocksMu.Lock()
	defer d.blocksMu.Unlock()
	read := 0
	for read < len(p) {
		at := offset + int64(read)
		if at >= d.size {
			return read, io.EOF
		}
		b, err := d.blockAt(at - at%blockSize)
		if err != nil {
			d.Fail(err)
			return read, err
		}
		read += copy(p[read:], b.content[at-b.offset:])
	}
	return read, nil
}

func (d *rangedDownload) blockAt(offset int64) (block, error) {
	for i, b := range d.blocks {
		if b.offset == offset {
			d.blocks = append(slices.Delete(d.blocks, i, i+1), b)
			return b, nil
		}
	}
	b := block{offset: offset, content: make([]byte, min(blockSize, d.size-offset))}
	if err := d.fetch(b.content, offset); err != nil {
		return block{}, err
	}
	if len(d.blocks) == keptBlocks {
		d.blocks = slices.Delete(d.blocks, 0, 1)
	}
	d.blocks = append(d.blocks, b)
	return b, nil
}
