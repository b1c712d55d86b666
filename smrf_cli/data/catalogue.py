"""The public data sets that specs can name."""

import hashlib
import os
from functools import cache
from pathlib import Path

import platformdirs
from pydantic import BaseModel, TypeAdapter

from smrf_cli.errors import InputError


class File(BaseModel):
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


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
        import pooch  # slow to import, and seldom needed

        try:
            pooch.retrieve(file.url, f"sha256:{file.sha256}", file.name, path.parent, progressbar=True)
        except ValueError as error:
            raise InputError(
                f"{file.url}: the download has the wrong checksum, and was discarded. Try again."
            ) from error
        except OSError as error:
            raise InputError(
                f"{file.url}: the download failed ({type(error).__name__}). Check the connection, or put the file "
                f"in {path.parent}; SMRF_DATA names another folder."
            ) from error
    if hashlib.sha256(path.read_bytes()).hexdigest() != file.sha256:
        raise InputError(
            f"{path}: this is not the catalogue's file (wrong checksum). Move it away to download it again."
        )
    return path
