"""The public data sets that specs can name."""

import hashlib
import io
import os
import time
from functools import cache
from pathlib import Path

import platformdirs
from pydantic import BaseModel, TypeAdapter

from smrf_cli.errors import InputError
from smrf_cli.files import atomic_write
from smrf_cli.notices import notify

RETRY_PAUSES = (1, 3)  # seconds before each further attempt at a download
PASSING_STATUSES = {408, 429, 500, 502, 503, 504}  # HTTP's answers that may be different next time


class File(BaseModel):
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


class PublicSet(BaseModel):
    task: str
    credit: str
    train: list[File]
    test: list[File] = []
    beside: list[File] = []  # found by the readers, next to the others
    last_targets: int = 0  # how many of the last columns are the targets, where the files do not say


@cache
def catalogue() -> dict[str, PublicSet]:
    return TypeAdapter(dict[str, PublicSet]).validate_json(Path(__file__).with_suffix(".json").read_bytes())


def data_folder() -> Path:
    return Path(os.environ.get("SMRF_DATA") or platformdirs.user_cache_dir("smrf")).expanduser()


def fetch(file: File) -> Path:
    """The file's checked copy in the data folder, downloaded if it is absent."""
    path = data_folder() / file.name
    if not path.exists():
        content = _download(file)
        with atomic_write(path) as copy:
            copy.write(content)
    elif not file.matches(path.read_bytes()):
        raise InputError(
            f"{path}: this is not the catalogue's file (wrong checksum). Move it away to download it again."
        )
    return path


class _DownloadError(Exception):
    def __init__(self, cause: str, *, may_pass: bool) -> None:
        super().__init__(cause)
        self.may_pass = may_pass


def _download(file: File) -> bytes:
    pauses = list(RETRY_PAUSES)
    while True:
        try:
            return _download_once(file)
        except _DownloadError as error:
            if not (error.may_pass and pauses):
                raise InputError(
                    f"{file.url}: the download failed: {error}. Try again, or put the file in {data_folder()}; "
                    "SMRF_DATA names another folder."
                ) from error
            notify(f"{file.name}: {error}. Trying again.")
            time.sleep(pauses.pop(0))


def _download_once(file: File) -> bytes:
    import pooch  # slow to import, and seldom needed

    received = io.BytesIO()
    try:
        pooch.HTTPDownloader(progressbar=True, chunk_size=2**16)(file.url, received, None)
    except (OSError, ValueError) as error:
        raise _diagnose(error, file.url) from error
    content = received.getvalue()
    if file.matches(content):
        return content
    if content.lstrip()[:20].lower().startswith((b"<!doctype html", b"<html")):
        raise _DownloadError("a web page came in its place, as from a proxy or a network's login", may_pass=False)
    raise _DownloadError("what came has the wrong checksum, and was discarded", may_pass=True)


def _diagnose(error: Exception, url: str) -> _DownloadError:
    """In our own words, since the library's may quote a proxy's address with its password."""
    import requests

    proxied = requests.utils.select_proxy(url, requests.utils.get_environ_proxies(url))
    route = " through the proxy (see HTTPS_PROXY and HTTP_PROXY)" if proxied else ""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        cause = f"the answer{route} was HTTP {status} {error.response.reason}"
        return _DownloadError(cause, may_pass=status in PASSING_STATUSES)
    if isinstance(error, requests.exceptions.SSLError):
        cause = f"no secure connection could be made{route}; REQUESTS_CA_BUNDLE names certificates to trust"
        return _DownloadError(cause, may_pass=False)
    if isinstance(error, ValueError):  # a malformed address, or a kind of proxy that needs another package
        return _DownloadError(f"no request could be made{route} ({type(error).__name__})", may_pass=False)
    return _DownloadError(f"the connection{route} failed ({type(error).__name__})", may_pass=True)
