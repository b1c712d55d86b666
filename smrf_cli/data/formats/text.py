"""Text from a file, compressed or not."""

import bz2
import codecs
import gzip
import lzma
import mmap
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import numpy as np

from smrf_cli.errors import Doubt, InputError

MOST_BYTES = 2**31  # of text in one file, once uncompressed
LEAST_MAPPED = 2**22  # bytes, from which a copy of the file would show in the time
Content = bytes | mmap.mmap


def _only_member(file: IO[bytes]) -> IO[bytes]:
    with zipfile.ZipFile(file) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(names) != 1:
            remedy = "Unpack it and name the one to read."
            raise InputError(f"{file.name}: the archive holds {len(names)} files. {remedy}")
        return archive.open(names[0])


_OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}


def format_suffix(path: Path) -> str:
    """`.arff` for `Genes.ARFF.gz`."""
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def require_file(path: Path) -> None:
    if not path.exists() or path.is_dir():
        raise InputError(f"{path}: there is no such file. Check the path; in a spec, it starts from the spec's folder.")


def read_text(path: Path, most_bytes: int = MOST_BYTES, encoding: str = "utf-8") -> str:
    """With every line ending in a bare line feed."""
    text = str(read_utf8(path, most_bytes, encoding), "utf-8")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_utf8(path: Path, most_bytes: int = MOST_BYTES, encoding: str = "utf-8") -> Content:
    """The file's text as UTF-8 without a byte-order mark, in the composed form: an accent may be typed in two ways."""
    return _as_utf8(path, read_bytes(path, most_bytes), encoding)


def utf8_pieces(path: Path, size: int, encoding: str = "utf-8", copy: IO[bytes] | None = None) -> Iterator[bytes]:
    """What `read_utf8` gives, in whole lines of about `size` bytes. A `copy` of the file is read in its place."""
    decoder = None if encoding == "utf-8" else codecs.getincrementaldecoder(encoding)()
    lines_before = 0
    unfinished = b""
    with _opened(path, copy) as file:
        while True:
            raw = file.read(size)
            try:
                content = unfinished + (decoder.decode(raw, final=not raw).encode() if decoder else raw)
            except UnicodeError as error:
                raise _not_text(path, raw, getattr(error, "start", 0), encoding, lines_before) from error
            end = line_start(content, len(content) - 1) if raw else len(content)  # a line feed may follow a return
            piece = content[:end]
            unfinished = content[end:]
            if len(unfinished) > MOST_BYTES:
                raise InputError(f"{path}, line {lines_before + 1}: the line never ends. Check that this is a table.")
            if piece:
                yield bytes(_as_utf8(path, piece, "utf-8", lines_before, named=encoding))
                lines_before += count_lines(piece)
            if not raw:
                return


def line_start(content: bytes, position: int) -> int:
    """Of the line that holds this byte."""
    if content[position - 1 : position + 1] == b"\r\n":
        position -= 1
    after_feed = content.rfind(b"\n", 0, position) + 1
    return max(after_feed, content.rfind(b"\r", after_feed, position) + 1)


def count_lines(content: bytes) -> int:
    """Those that end, in any system's way."""
    codes = np.frombuffer(content, np.uint8)
    ends = codes == ord("\n")
    if b"\r" in content:
        lone_returns = codes == ord("\r")
        lone_returns[:-1] &= ~ends[1:]
        ends |= lone_returns
    return int(np.count_nonzero(ends))


def _as_utf8(path: Path, content: Content, encoding: str, lines_before: int = 0, named: str | None = None) -> Content:
    """`named` is the file's encoding, where the content is no longer in it."""
    if encoding == "utf-8" and np.frombuffer(content, np.int8).min(initial=1) > 0:  # ASCII, without a NUL
        return content
    try:
        text = str(content, encoding).removeprefix("" if lines_before else "\ufeff")
        encoded = unicodedata.normalize("NFC", text).encode()
    except UnicodeError as error:
        raise _not_text(path, bytes(content), getattr(error, "start", 0), encoding, lines_before) from error
    if "\0" in text:
        raise _not_text(path, encoded, encoded.index(b"\0"), named or encoding, lines_before)
    return encoded


def _not_text(path: Path, content: bytes, position: int, encoding: str, lines_before: int) -> InputError:
    line = lines_before + content.count(b"\n", 0, position) + 1
    usual = "utf-16" if b"\0" in content else "cp1252"  # what spreadsheets write on Windows
    return Doubt(
        f"{path}, line {line}: this is not {encoding.upper()} text. Save the file as UTF-8, or for a data file name "
        f"its encoding, as in `encoding: {usual}`.",
        {"encoding": usual},
    )


def read_bytes(path: Path, most_bytes: int = MOST_BYTES) -> Content:
    require_file(path)
    too_large = InputError(f"{path}: the file is past the limit of {most_bytes / 2**20:,.0f} MB. Make it smaller.")
    if path.stat().st_size > most_bytes:
        raise too_large
    with _opened(path) as file:
        if path.suffix.lower() not in _OPENERS and path.stat().st_size > LEAST_MAPPED:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        content = bytearray()
        while block := file.read(2**24):
            content += block
            if len(content) > most_bytes:
                raise too_large
    return bytes(content)


@contextmanager
def _opened(path: Path, copy: IO[bytes] | None = None) -> Iterator[IO[bytes]]:
    try:
        if copy:
            copy.seek(0)
        with (
            nullcontext(copy) if copy else path.open("rb") as stored,
            _OPENERS.get(path.suffix.lower(), nullcontext)(stored) as file,
        ):
            yield file
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError) as error:
        raise InputError(f"{path}: the file cannot be read ({error}). Check it, or make it again.") from error
