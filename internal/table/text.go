package table

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of one file.
const (
	MaxCells = 20_000_000
	MaxLines = 5_000_000
)

// ReadText reads at most limit bytes of UTF-8, or of UTF-16 with its byte-order mark.
func ReadText(r io.Reader, limit int) (string, error) {
	tooLarge := fmt.Errorf("the file is larger than the limit of %d MB", limit>>20)
	var size int64
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil {
			size = info.Size()
		}
	}
	if size > int64(limit) {
		return "", tooLarge
	}
	// Memory is touched once for a file, and twice for a stream.
	var pieces []string
	decoded := transform.NewReader(bufio.NewReaderSize(r, 1<<16), unicode.BOMOverride(transform.Nop))
	for total, err := int64(0), error(nil); err != io.EOF; size = min(total, 1<<22) {
		var piece strings.Builder
		piece.Grow(int(size) + 1)
		if _, err = io.CopyN(&piece, decoded, size+1); err != nil && err != io.EOF {
			return "", err
		}
		if total += int64(piece.Len()); total > int64(limit) {
			return "", tooLarge
		}
		pieces = append(pieces, piece.String())
	}
	text := strings.Join(pieces, "")
	if strings.IndexByte(text, 0) >= 0 {
		return "", errors.New("the file is not UTF-8 text; export a workbook or other binary file as CSV")
	}
	return text, nil
}

// UnixLines ends each line with \n alone.
func UnixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
