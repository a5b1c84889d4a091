"""A study in one zip file."""

import tempfile
import zipfile
from pathlib import Path
from typing import IO

from pairrank.study import documents
from pairrank.study.store import FILE, explaining_files
from pairrank.study.study import Study


def write_backup(folder: Path, file: IO[bytes], scratch: Path) -> None:
    """Write a zip that unpacks to a study's folder. It lacks only the PDFs' pages, which a server draws again.

    The record is copied in `scratch`, through a connection of its own, so no judge waits. Documents never change,
    so all that the copy names are there to be packed after it.
    """
    with explaining_files(scratch), tempfile.TemporaryDirectory(dir=scratch) as room, Study.open(folder) as study:
        record = Path(room, FILE)
        record.touch(0o600)
        study.store.copy_to(record)
        with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
            archive.write(record, f"{folder.name}/{FILE}", zipfile.ZIP_DEFLATED)
            for path in sorted((folder / documents.FOLDER).glob("*")):
                if path.is_file() and not path.is_symlink():
                    archive.write(path, f"{folder.name}/{documents.FOLDER}/{path.name}")
