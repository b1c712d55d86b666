"""A text file of any length, cut between rows into blocks that `delimited.py` reads one at a time."""

import re
import shutil
import weakref
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from smrf_cli.data.formats import grid
from smrf_cli.data.formats.delimited import MOST_NOTES, SEPARATOR_BYTES, Layout, first_rows
from smrf_cli.data.formats.sheet import Sheet, block_bytes
from smrf_cli.data.formats.text import count_lines, line_start, require_file, utf8_pieces
from smrf_cli.data.names import find_name
from smrf_cli.data.options import FileOptions
from smrf_cli.errors import InputError

MOST_QUOTED_BYTES = 2**25  # of one cell; a longer one is taken for a quote that never closes
_LINE_END = re.compile(rb"\r\n?|\n")
_QUOTE = ord('"')


class TextBlocks:
    """The rows of `read_delimited`, in sheets of about `size` bytes. Each pass reads the file again."""

    def __init__(self, path: Path, options: FileOptions, size: int, texts: Collection[str] = ()) -> None:
        require_file(path)
        self._path = path
        self._options = options
        self._copy = None if path.is_file() else self._copied()
        self._layout = Layout.of(path, self._head(), options)
        self._size = block_bytes(size, len(self._layout.header.cells))
        names = grid.column_names(self._layout.header)
        self._texts = {find_name(name, names) or name for name in texts}
        self._blank = grid.blank_columns(self._layout.header, self._sheets())

    def __iter__(self) -> Iterator[Sheet]:
        return (sheet.without(self._blank) for sheet in self._sheets())

    def _copied(self) -> IO[bytes]:
        """A pipe can be read only once."""
        copy = TemporaryFile()  # noqa: SIM115  (it lasts as long as this object, and has no name to leave behind)
        weakref.finalize(self, copy.close)
        with self._path.open("rb") as pipe:
            shutil.copyfileobj(pipe, copy)
        return copy

    def _pieces(self, size: int) -> Iterator[bytes]:
        return utf8_pieces(self._path, size, self._options.encoding, self._copy)

    def _head(self) -> bytes:
        """Enough of the file to show the layout that all of it would."""
        head = b""
        for piece in self._pieces(SEPARATOR_BYTES):
            head += piece
            lines = count_lines(head)
            if len(head) >= SEPARATOR_BYTES and lines > grid.SAMPLE_ROWS:
                separator, rows = first_rows(head, self._options)
                if len(rows) == grid.SAMPLE_ROWS and rows[-1].end < lines:
                    break
                self._refuse_endless_quote(head, separator.encode(), 0)
        return head

    def _body(self) -> Iterator[bytes]:
        """The text below the header, in which alone quotes count."""
        above = self._layout.header.end
        for piece in self._pieces(self._size):
            ends = [each.end() for each in islice(_LINE_END.finditer(piece), above)]
            above -= len(ends)
            if not above:
                yield piece[ends[-1] :] if ends else piece

    def _sheets(self) -> Iterator[Sheet]:
        """Only the last block can hold a footer, notes or trailing empty rows, so enough rows are kept back for it."""
        layout = self._layout
        separator = layout.separator.encode()
        kept_rows = self._options.footer_rows + MOST_NOTES + 1
        lines_before = layout.header.end
        content = b""
        for piece in self._body():
            if len(content) > self._size // 2:
                if end := _start_of_last_rows(content, kept_rows, separator):
                    block = content[:end]
                    content = content[end:]
                    yield layout.sheet(block, lines_before, is_last=False, texts=self._texts)
                    lines_before += count_lines(block)
                self._refuse_endless_quote(content, separator, lines_before)
            content += piece
        yield layout.sheet(content, lines_before, texts=self._texts)

    def _refuse_endless_quote(self, content: bytes, separator: bytes, lines_before: int) -> None:
        opening = _open_quote(content, len(content), separator)
        if opening is not None and len(content) - opening > MOST_QUOTED_BYTES:
            line = lines_before + count_lines(content[:opening]) + 1
            raise InputError(f"{self._path}, line {line}: a quote opens here and swallows the next lines. Close it.")


def _start_of_last_rows(content: bytes, count: int, separator: bytes) -> int:
    """Where the last so many rows that hold anything begin; 0 if there are no more."""
    nothing = b' \t\r\n\v\f"' + separator
    start = len(content)
    while count and start:
        end = start
        start = line_start(content, end - 1)
        while (opening := _open_quote(content, start, separator)) is not None:
            start = line_start(content, opening)
        count -= bool(content[start:end].strip(nothing))
    return start


def _open_quote(content: bytes, end: int, separator: bytes) -> int | None:
    """Where the quoted cell begins that is still open at `end`, if one is.

    An even run of quotes changes nothing. An odd one at a cell's start opens a cell, or closes an open one. After any
    other odd one no cell is open, so the search backwards can stop there, which is usually in the last row.
    """
    turns = []
    while (last := content.rfind(b'"', 0, end)) >= 0:
        end = last
        while end and content[end - 1] == _QUOTE:
            end -= 1
        if (last - end) % 2:
            continue
        before = end
        while before and separator != b" " == content[before - 1 : before]:
            before -= 1
        if before and content[before - 1] not in b"\r\n" + separator:
            break
        turns.append(end)
    return turns[0] if len(turns) % 2 else None
