"""Text from a file, compressed or not."""

import bz2
import gzip
import lzma
import mmap
import unicodedata
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np

from smrf_cli.errors import Doubt, InputError

MOST_BYTES = 2**31  # of text in one file, once uncompressed
LEAST_MAPPED = 2**22  # bytes, from which a copy of the file would show in the time
Content = bytes | mmap.mmap


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(names) != 1:
            raise InputError(f"{path}: the archive holds {len(names)} files. Unpack it and name the one to read.")
        return archive.open(names[0])


_OPENERS: dict[str, Callable[[Path], Any]] = {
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
    content = read_bytes(path, most_bytes)
    if encoding == "utf-8" and np.frombuffer(content, np.int8).min(initial=1) > 0:  # ASCII, without a NUL
        return content
    try:
        text = str(content, encoding).removeprefix("\ufeff")
        encoded = unicodedata.normalize("NFC", text).encode()
    except UnicodeError as error:
        raise _not_text(path, bytes(content), getattr(error, "start", 0), encoding) from error
    if "\0" in text:
        raise _not_text(path, encoded, encoded.index(b"\0"), encoding)
    return encoded


def _not_text(path: Path, content: bytes, position: int, encoding: str) -> InputError:
    line = content.count(b"\n", 0, position) + 1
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
    try:
        if path.suffix.lower() not in _OPENERS and path.stat().st_size > LEAST_MAPPED:
            with path.open("rb") as file:
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        content = bytearray()
        with _OPENERS.get(path.suffix.lower(), lambda plain: plain.open("rb"))(path) as file:
            while block := file.read(2**24):
                content += block
                if len(content) > most_bytes:
                    raise too_large
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError) as error:
        raise InputError(f"{path}: the file cannot be read ({error}). Check it, or make it again.") from error
    return bytes(content)
