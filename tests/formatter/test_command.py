import os
import stat

import pytest

MESSY, TIDY = "set  é=1 AND b", "set é = 1 and b\n"


def text_of(path):
    return path.read_bytes().decode()


def test_files_and_folders_are_rewritten(rulelang, folder):
    files = {"a.rules": MESSY, "in/deep/b.rules": MESSY, "in/c.rules": TIDY, "in/notes.txt": MESSY}
    done = rulelang("fmt", "a.rules", "in", files=files)
    assert (done.status, done.out) == (0, "")
    assert done.err.splitlines()[-1] == "2 files changed, 1 file already formatted"
    assert [text_of(folder / name) for name in files] == [TIDY, TIDY, TIDY, MESSY]
    assert sorted(os.listdir(folder)) == ["a.rules", "in"]


def test_check_lists_what_would_change_and_changes_nothing(rulelang, folder):
    done = rulelang("fmt", "--check", "a.rules", "b.rules", files={"a.rules": MESSY, "b.rules": TIDY})
    assert (done.status, done.out, text_of(folder / "a.rules")) == (1, "a.rules\n", MESSY)
    assert rulelang("fmt", "--check", "b.rules").status == 0


@pytest.mark.parametrize("arguments", [[], ["-"]])
def test_standard_input(rulelang, arguments):
    done = rulelang("fmt", *arguments, stdin=f"\ufeff{MESSY}\r\n")
    assert (done.status, done.out, done.err) == (0, TIDY, "")


def test_standard_input_that_is_tidy_checked_or_broken(rulelang):
    assert rulelang("fmt", stdin=TIDY).out == TIDY
    checked, broken = rulelang("fmt", "--check", stdin=MESSY), rulelang("fmt", stdin="set x =")
    assert (checked.status, checked.out) == (1, "<stdin>\n")
    assert (broken.status, broken.out) == (2, "")
    assert "<stdin>:1" in broken.err


@pytest.mark.parametrize("content", [b"set  x =", MESSY.encode("cp1252")])
def test_a_file_that_cannot_be_read_as_rules_is_left_alone_and_the_rest_go_on(rulelang, folder, content):
    done = rulelang(
        "fmt", "bad.rules", "gone.rules", "a.rules", files={"bad.rules": content, "a.rules": MESSY}
    )
    assert done.status == 2
    assert "bad.rules" in done.err and "cannot read gone.rules" in done.err
    assert ((folder / "bad.rules").read_bytes(), text_of(folder / "a.rules")) == (content, TIDY)


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_line_ends_and_a_byte_order_mark_are_no_reason_to_rewrite(rulelang, folder, line_end):
    saved = "\ufeff# a\n".replace("\n", line_end)
    files = {"messy.rules": saved + MESSY, "tidy.rules": saved}
    assert rulelang("fmt", "--check", "tidy.rules", files=files).status == 0
    assert rulelang("fmt", ".").status == 0
    assert [text_of(folder / name) for name in files] == ["# a\n" + TIDY, saved]


def test_a_link_stays_a_link_and_the_mode_is_kept(rulelang, folder):
    real, link = folder / "real.rules", folder / "link.rules"
    real.write_bytes(MESSY.encode())
    real.chmod(0o640)
    link.symlink_to("real.rules")
    assert rulelang("fmt", "link.rules").status == 0
    assert (link.is_symlink(), text_of(real), stat.S_IMODE(real.stat().st_mode)) == (True, TIDY, 0o640)


def test_a_failed_write_leaves_the_file_as_it_was(rulelang, folder, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", fail)
    done = rulelang("fmt", "a.rules", files={"a.rules": MESSY})
    assert done.status == 2 and "cannot write" in done.err
    assert (os.listdir(folder), text_of(folder / "a.rules")) == (["a.rules"], MESSY)


def test_a_read_only_file_is_not_replaced(rulelang, folder, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # a mode would not stop the superuser
    done = rulelang("fmt", "a.rules", files={"a.rules": MESSY})
    assert (done.status, text_of(folder / "a.rules")) == (2, MESSY)
    assert "read-only" in done.err


def test_a_pipe_is_not_written_back_to(rulelang):
    done = rulelang("fmt", "/dev/stdin", stdin=MESSY)
    assert done.status == 2 and "rulelang fmt -" in done.err
