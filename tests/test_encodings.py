import codecs
import subprocess
import sys

import pytest

from benchmarks.encodings import source_files, writing
from copilot.encoding import decode, guessed_encoding

GERMAN = "# Prüft die Größe der Datei für den nächsten Lauf\nx = 1\n"
JAPANESE = "# 書き込む前にファイルの大きさを確認する\nx = 1\n"
RUSSIAN = "# Проверяет размер файла перед записью\nx = 1\n"
LEGACY = [
    (GERMAN, "cp1252", "Ärger"),
    (JAPANESE, "cp932", "名前"),
    (JAPANESE, "euc_jp", "名前"),
    (RUSSIAN, "cp1251", "имя"),
]
STRAY = "label = 'Préférences'\n".encode() * 20 + b"# \xa9 1999\nx = 1\n"


def edited(project, data, old, new, **more):
    project.write({"f": data})
    project.tool("apply_patch", path="f", old_text=old, new_text=new, **more)
    return project.files()["f"]


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_says_the_encoding(codec):
    data = f"\ufeff{JAPANESE}".encode(codec)
    assert decode(data) == JAPANESE
    assert guessed_encoding(data) is None


@pytest.mark.parametrize(("text", "codec", "_"), LEGACY)
def test_a_legacy_encoding_is_read_and_named(text, codec, _):
    assert decode(text.encode(codec)) == text
    assert guessed_encoding(text.encode(codec)) == codec


def test_a_zero_byte_means_binary():
    assert decode(b"\x89PNG\r\n\x1a\n\0\0") is None


def test_utf8_imports_no_detector():
    script = "import sys, copilot.encoding as e; e.decode('é'.encode()); print(*sys.modules)"
    assert b"chardet" not in subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout


@pytest.mark.parametrize(("text", "codec", "word"), LEGACY)
def test_new_text_takes_the_files_encoding(project, text, codec, word):
    assert edited(project, text.encode(codec), "1", word) == text.replace("1", word).encode(codec)


@pytest.mark.parametrize("arguments", [{"path": "f"}, {"glob": "*"}, {"path": "f", "old_text": "Größe 1"}])
def test_the_result_names_a_guessed_encoding(project, arguments):
    project.write({"f": GERMAN.encode("cp1252")})
    assert "cp1252" in project.tool("apply_patch", **{"old_text": "1", "new_text": "2", **arguments})


def test_no_source_file_takes_text_in_a_wrong_encoding():
    assert [sample.name for sample in source_files() if writing(sample, sample.addition) == "wrong"] == []


def test_ascii_can_be_added_whatever_the_encoding():
    assert {writing(sample, "plain") for sample in source_files()} == {"right"}


@pytest.mark.parametrize(
    ("data", "new"),
    [
        (STRAY, "x = 'Créé'"),
        (STRAY.replace(b"\n", b";"), "x = 'Créé'"),
        (GERMAN.encode("cp1252"), "x = '€'"),
        (JAPANESE.encode("iso2022_jp"), "x = '名前'"),
        (b"# -*- coding: latin-1 -*-\nx = 1\n", "x = 'é'"),
        (b"<?xml version='1.0' encoding='ISO-8859-1'?>\n<a>x = 1</a>", "é"),
        (b'<html>\n<meta charset="windows-1251">\nx = 1', "я"),
    ],
)
def test_text_whose_bytes_are_in_doubt_is_refused(project, data, new):
    project.write({"f": data})
    assert "cannot be written safely" in project.tool("apply_patch", path="f", old_text="x = 1", new_text=new)


@pytest.mark.parametrize(
    "head",
    ["# coding: utf-8", "<?xml version='1.0' encoding='UTF-16'?>", "open(f, encoding='latin-1')", "# coding: hex"],
)
def test_an_ascii_file_otherwise_becomes_utf8(project, head):
    assert edited(project, f"{head}\nx = 0\n", "x = 0", "é") == f"{head}\né\n".encode()


def test_words_copied_from_a_misread_file_keep_their_bytes(project):
    line = decode(STRAY).partition("\n")[0]
    assert edited(project, STRAY, "x = 1", line) == STRAY.replace(b"x = 1", STRAY.partition(b"\n")[0])


def test_an_edit_never_cuts_a_character_of_a_misread_file(project):
    data = b"# coding: shift_jis\n" + GERMAN.encode("cp1252") + "# ア\nA = 1\n".encode("cp932")  # ア ends in an "A"
    assert edited(project, data, "A", "B", replace_all=True) == data


def test_a_characters_second_spelling_stays_between_two_edits(project):
    data = JAPANESE.encode("cp932") + b"a \x87\x90 a\n"
    assert edited(project, data, "a", "b", replace_all=True) == data.replace(b"a ", b"b ").replace(b" a", b" b")


def test_an_undecodable_byte_is_matched_as_it_reads_and_stays(project):
    data = codecs.BOM_UTF8 + b"caf\xe9 = 1\n"
    assert edited(project, data, "caf\ufffd = 1", "caf\ufffd = 2") == data.replace(b"1", b"2")
