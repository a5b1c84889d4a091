"""Files that a browser sends: written to the disk as they are read, and unpacked within limits."""

import os
import re
import shutil
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path, PurePath
from typing import IO

from werkzeug.datastructures import MultiDict
from werkzeug.sansio import multipart

from pairrank.errors import InputError
from pairrank.study.inputs import CLUTTER
from pairrank.text import quoted

MAX_UPLOAD_BYTES = 2_000_000_000
MAX_UNPACKED_BYTES = 4_000_000_000
MAX_FILES = 20_000
MAX_TYPED_BYTES = 20_000_000

# A zip of tables may shrink twentyfold. One that is made to fill a disk shrinks a thousandfold.
_MAX_RATIO, _ANY_RATIO_BYTES = 100, 50_000_000
_MAX_DEPTH = 20
_BLOCK = 2**18


def receive(stream: IO[bytes], boundary: bytes, folder: Path) -> MultiDict[str, str]:
    """The fields of a multipart form. Each file goes to `folder/FIELD/NAME`.

    Werkzeug's own parser keeps every file open, or in memory, until the request ends.
    """
    typed: list[tuple[str, bytearray]] = []
    size = files = 0
    with ExitStack() as current:
        file: IO[bytes] | None = None
        text: bytearray | None = None
        for part in _parts(stream, boundary):
            if isinstance(part, multipart.Field | multipart.File):
                current.close()
                file = text = None
                size += len(part.name or "") + 100
            if isinstance(part, multipart.Field):
                typed.append((part.name, text := bytearray()))
            elif isinstance(part, multipart.File) and part.filename and re.fullmatch("[a-z]{1,20}", part.name or ""):
                _require_few(files := files + 1)
                file = current.enter_context(_create(folder / part.name, part.filename))
            elif isinstance(part, multipart.Data) and file is not None:
                file.write(part.data)
            elif isinstance(part, multipart.Data) and text is not None:
                text += part.data
                size += len(part.data)
            if size > MAX_TYPED_BYTES:
                raise InputError(f"The form holds over {MAX_TYPED_BYTES:,} bytes of text. Upload that as a file.")
    return MultiDict((name, value.decode(errors="replace").replace("\r\n", "\n")) for name, value in typed)


def files_in(folder: Path) -> list[Path]:
    """Every file below a folder, in the order of their names."""
    return sorted(path for path in folder.rglob("*") if path.is_file())


def move_in(source: Path, target: Path) -> None:
    """Add the received files to those in `target`, with each zip unpacked in its place. Equal names are replaced."""
    room = MAX_UNPACKED_BYTES - sum(path.stat().st_size for path in files_in(target))
    archives = [path for path in files_in(source) if path.suffix.lower() == ".zip"]
    room = min(room, max(_ANY_RATIO_BYTES, _MAX_RATIO * sum(path.stat().st_size for path in archives)))
    unpacked = 0
    for archive in archives:
        size, files = _unpack(archive, room, unpacked)
        room, unpacked = room - size, unpacked + files
        archive.unlink()
    arrived = [path for path in files_in(source) if not _is_clutter(path.relative_to(source))]
    _require_few(len({path.relative_to(home) for home in (source, target) for path in files_in(home)}))
    for path in arrived:
        (place := target / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        path.replace(place)


def remove(folder: Path, name: str) -> None:
    """Remove the file of that name below the folder, if there is one."""
    for path in files_in(folder):
        if path.relative_to(folder).as_posix() == name:
            path.unlink()


def _parts(stream: IO[bytes], boundary: bytes) -> Iterator[multipart.Event]:
    decoder = multipart.MultipartDecoder(boundary, max_form_memory_size=4 * _BLOCK)
    try:
        while not isinstance(part := decoder.next_event(), multipart.Epilogue):
            if isinstance(part, multipart.NeedData):
                decoder.receive_data(stream.read(_BLOCK) or None)
            else:
                yield part
    except ValueError as error:
        raise InputError("The upload arrived incomplete. Send it again.") from error


def _unpack(path: Path, room: int, earlier: int) -> tuple[int, int]:
    """Returns how many bytes and files it wrote. Reading a member stops at the size that the zip declares for it."""
    name = quoted(path.name)
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            _require_few(earlier + len(members))
            size = sum(member.file_size for member in members)
            if size > room:
                raise InputError(
                    f"{name} would unpack to {size:,} bytes, and the limit for it is {max(room, 0):,}. "
                    "Unpack it yourself, and upload the files that are needed."
                )
            if size > shutil.disk_usage(path).free / 2:
                raise InputError(f"The disk has too little room to unpack {name}. Make room, and upload it again.")
            for member in members:
                # Python unpacks the other methods without a bound on memory.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
                    raise InputError(f"{name} has a password or an unusual packing. Unpack it, and upload the files.")
                with archive.open(member) as packed, _create(path.parent, _name_of(member)) as file:
                    shutil.copyfileobj(packed, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError) as error:
        raise InputError(f"{name} is damaged, or is no zip file. Pack it anew, or upload the files.") from error
    return size, len(members)


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so."""
    with suppress(UnicodeError):
        if not member.flag_bits & 0x800:
            return member.filename.encode("cp437").decode()
    return member.filename


def _create(folder: Path, name: str) -> IO[bytes]:
    """A new plain file below the folder, whatever the name that came with it."""
    parts = [part for part in re.split(r"[/\\]", unicodedata.normalize("NFC", name)) if part not in ("", ".")]
    if not 0 < len(parts) <= _MAX_DEPTH or any(not part.strip(". ") for part in parts):
        raise InputError(f"The name {quoted(name)} leads out of its folder, or too deep into it. Rename the file.")
    barred = r'[\x00-\x1f:*?"<>|]' if os.name == "nt" else r"[\x00-\x1f]"
    path = folder.joinpath(*(re.sub(barred, "_", part) for part in parts))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("wb" if _is_clutter(path.relative_to(folder)) else "xb")
    except (FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        raise InputError(f"Two of the files are called {quoted(name)}. Rename one.") from error


def _is_clutter(path: PurePath) -> bool:
    return any(map(CLUTTER.fullmatch, path.parts))


def _require_few(files: int) -> None:
    if files > MAX_FILES:
        raise InputError(f"That makes over {MAX_FILES:,} files, which is the limit. Upload fewer.")
