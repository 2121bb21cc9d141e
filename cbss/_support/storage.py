"""Versioned files: an .npz archive of arrays with a JSON header, written atomically."""

import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

VERSION = 2
PathLike = str | os.PathLike[str]


def require_folder(path: PathLike) -> None:
    if not (folder := Path(os.path.realpath(path)).parent).is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {folder}")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` only if all went well."""
    target = Path(os.path.realpath(path))
    require_folder(path)
    temporary = target.with_name(f".{os.urandom(6).hex()}.partial{target.suffix}")
    try:
        temporary.touch(target.stat().st_mode & 0o777 | 0o600 if target.exists() else 0o666)
        yield temporary
        with open(temporary, "rb") as file:
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except OSError as error:
        if str(error.filename) == str(temporary):
            error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def write(path: PathLike, kind: str, header: dict[str, Any], arrays: dict[str, Any]) -> None:
    text = json.dumps(
        {"format": f"cbss {kind}", "version": VERSION, **header},
        default=lambda v: np.asarray(v).tolist(),
    )
    with replacing(path) as temporary, open(temporary, "wb") as file:
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def _arrays(archive: zipfile.ZipFile) -> Iterator[tuple[str, NDArray]]:
    # Only what `write` makes is read, so a small file cannot unpack into a huge one.
    if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
        raise ValueError("it is compressed")
    if archive.testzip() is not None:
        raise ValueError("its checksum is wrong")
    for name in archive.namelist():
        with archive.open(name) as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
        yield name.removesuffix(".npy"), array


@contextmanager
def reading(path: PathLike, *kinds: str) -> Iterator[tuple[dict[str, Any], dict[str, NDArray]]]:
    """Yields the header and arrays. Whatever goes wrong in using them is blamed on the file."""
    with open(path, "rb") as file:
        try:
            arrays = dict(_arrays(zipfile.ZipFile(file)))
            header = json.loads(arrays.pop("header").tobytes())
            if header["format"] not in [f"cbss {kind}" for kind in kinds]:
                raise ValueError(f"it holds a {header['format']}")
            if header["version"] <= VERSION:
                yield header, arrays
                return
        except Exception as error:
            cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
            raise ValueError(f"{path} is damaged or not a cbss {kinds[0]} file: {cause}") from None
    raise ValueError(
        f"{path} has format version {header['version']}, newer than {VERSION}; upgrade cbss"
    )
