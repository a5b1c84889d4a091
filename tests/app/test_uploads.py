"""Uploads go to the disk within limits, and a zip stays in its folder."""

import io
import stat
import struct
import tracemalloc
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pairrank import InputError
from pairrank.app import uploads as receiving
from tests.app.helpers import uploads, values, words, zipped


def send(app, files, status=200):
    return app.post(f"{app.draft}/items", status, items=uploads(files), item_list="typed one\ntyped two")


def listed(page):
    return [label.removeprefix("Remove ") for label in values(page, "aria-label") if label.startswith("Remove ")]


def understated(packed):
    """The zip, claiming that its file has 10 bytes."""
    place = packed.rindex(b"PK\x01\x02") + 24
    return packed[:place] + struct.pack("<I", 10) + packed[place + 4 :]


def test_a_zip_is_unpacked_without_its_clutter(app):
    files = {"all/Zoë.txt": "z", "all/.DS_Store": "x", "__MACOSX/all/._Zoë.txt": "x", "late/b.txt": "b"}
    assert listed(send(app, {"all.zip": zipped(files), "c.txt": "c"})) == ["all/Zoë.txt", "c.txt", "late/b.txt"]


@pytest.mark.parametrize(
    ("packed", "message"),
    [
        (zipped({"good.txt": "a", "../../out.txt": "b"}), "leads out of its folder"),
        (zipped({"..\\out.txt": "b"}), "leads out of its folder"),
        (zipped({"a/" * 30 + "deep.txt": "b"}), "too deep"),
        (zipped({"zeros.txt": bytes(51_000_000)}), "would unpack to 51,000,000 bytes"),
        (understated(zipped({"zeros.txt": bytes(1_000_000)})), "is damaged"),
        (zipped({"a.txt": "a"}, zipfile.ZIP_BZIP2), "unusual packing"),
        (zipped({"a.txt": "a"})[:-30], "is damaged"),
        (zipped({"a.txt": "a", "a.txt/b.txt": "b"}), "Two of the files"),
    ],
    ids=["parent", "backslash", "deep", "huge", "understated", "bzip2", "cut", "clash"],
)
def test_a_bad_zip_is_refused_whole_and_what_was_entered_stays(app, tmp_path, packed, message):
    send(app, {"first.txt": "a"})
    page = send(app, {"bad.zip": packed}, 422)
    assert message in words(page)
    assert "typed two" in page.text
    assert [path.name for path in tmp_path.rglob("*.txt")] == listed(page) == ["first.txt"]


def test_an_absolute_name_and_a_link_become_plain_files_in_the_draft(app, tmp_path):
    link = zipfile.ZipInfo("link.txt")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    send(app, {"all.zip": zipped({str(tmp_path / "out.txt"): "a", link: str(tmp_path)})})
    written = list(tmp_path.rglob("*.txt"))
    assert [path.is_relative_to(app.library.own) and not path.is_symlink() for path in written] == [True, True]


def test_a_zip_in_a_zip_is_not_unpacked(app):
    assert listed(send(app, {"outer.zip": zipped({"inner.zip": zipped({"a.txt": "a"})})})) == ["inner.zip"]


@given(st.lists(st.sampled_from(["..", ".", "/", "\\", "a", " ", "C:", "~", "é"]), min_size=1, max_size=8).map("".join))
def test_no_name_in_a_zip_leads_out_of_the_folder(tmp_path_factory, name):
    home = tmp_path_factory.mktemp("zip")
    (source := home / "a" / "b" / "source").mkdir(parents=True)
    (source / "all.zip").write_bytes(zipped({name + "x": "x"}))
    try:
        receiving.move_in(source, source.with_name("target"))
    except InputError:
        assert receiving.files_in(home) == [source / "all.zip"]
    assert {path.relative_to(source.parent).parts[0] for path in receiving.files_in(home)} <= {"source", "target"}


@pytest.mark.parametrize(
    ("limit", "value", "files", "message"),
    [
        ("MAX_FILES", 2, {"b.txt": "b", "c.txt": "c"}, "over 2 files"),
        ("MAX_FILES", 2, {"all.zip": zipped(dict.fromkeys("bcd", "x"))}, "over 2 files"),
        ("MAX_UPLOAD_BYTES", 2_000, {"b.txt": "b" * 2_000}, "One upload may have 2,000 bytes"),
        ("MAX_UNPACKED_BYTES", 100, {"all.zip": zipped({"b.txt": "b" * 100})}, "the limit for it is 99"),
        ("MAX_TYPED_BYTES", 10, {"b.txt": "b"}, "over 10 bytes of text"),
    ],
)
def test_each_limit_is_held_and_named(app, monkeypatch, limit, value, files, message):
    send(app, {"first.txt": "a"})
    monkeypatch.setattr(receiving, limit, value)
    page = send(app, files, 422)
    assert message in words(page)
    assert listed(page) == ["first.txt"]


def test_an_upload_is_never_held_in_memory_and_one_that_is_cut_off_is_refused(tmp_path):
    start = b'--b\r\nContent-Disposition: form-data; name="items"; filename="film.mp4"\r\n\r\n'
    body = io.BytesIO(start + b"x" * 30_000_000 + b"\r\n--b--\r\n")
    tracemalloc.start()
    try:
        receiving.receive(body, b"b", tmp_path)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
    assert (tmp_path / "items" / "film.mp4").stat().st_size == 30_000_000
    with pytest.raises(InputError, match="incomplete"):
        receiving.receive(io.BytesIO(start + b"half"), b"b", tmp_path / "cut")
