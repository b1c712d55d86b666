"""Text from a file, compressed or not."""

import bz2
import gzip
import lzma
import unicodedata
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from smrf_cli.errors import InputError

MOST_BYTES = 2**31  # of text in one file, once uncompressed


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


def read_text(path: Path, most_bytes: int = MOST_BYTES) -> str:
    """UTF-8 text, with every line ending in a bare line feed."""
    require_file(path)
    too_large = InputError(f"{path}: the file is past the limit of {most_bytes / 2**20:,.0f} MB. Make it smaller.")
    if path.stat().st_size > most_bytes:
        raise too_large
    content = bytearray()
    try:
        with _OPENERS.get(path.suffix.lower(), lambda plain: plain.open("rb"))(path) as file:
            while block := file.read(2**24):
                content += block
                if len(content) > most_bytes:
                    raise too_large
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError) as error:
        raise InputError(f"{path}: the file cannot be read ({error}). Check it, or make it again.") from error
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from error
    if "\0" in text:
        raise InputError(f"{path}: this is not UTF-8 text. Save the file as UTF-8.")
    text = unicodedata.normalize("NFC", text)  # an accent may be typed in two ways
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
