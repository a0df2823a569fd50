"""How often a file in a legacy encoding is read right, and whether new text ever goes in with the wrong bytes.

pip download --no-deps --no-binary chardet chardet==5.2.0 && tar xf chardet-5.2.0.tar.gz
python -m benchmarks.encodings chardet-5.2.0/tests
"""

import codecs
import inspect
import re
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from copilot.encoding import decode, guessed_encoding
from copilot.patch.document import Document
from copilot.patch.operations import PatchError

# Model-written: the encodings of a language, a short comment, a long one, and the text that an edit adds.
COMMENTS = [
    ("cp1252 iso8859-15 cp850 mac-roman", "Créé par Zoé", "Vérifie que l'entrée a été validée", "déjà reçu"),
    ("cp1252 cp850", "Größe", "Prüft die Größe der Datei für den nächsten Lauf", "Änderung über"),
    ("cp1252", "Año", "Calcula el tamaño según la configuración", "¿Qué pasó?"),
    ("cp1252", "ação", "Não é possível concluir a operação", "você pôs"),
    ("cp1252", "Sök", "Läser in filen och söker på rätt ställe", "återställ"),
    ("cp1252", "© 1999", "Price in £ — see the “terms”", "café"),
    ("cp1250 iso8859-2", "Błąd", "Sprawdź, czy użytkownik może zapisać ścieżkę", "źródło są"),
    ("cp1250 iso8859-2", "Počet", "Načte řádky ze souboru a vrátí jejich počet", "žádný štítek"),
    ("cp1250 iso8859-2", "Előző", "Ellenőrzi a fájl méretét és típusát", "műveletből"),
    ("cp1254", "Giriş", "Dosyanın boyutunu değiştirmeden önce çağrılır", "başarısız"),
    ("cp1257", "Dydžiai", "Patikrina, ar įrašas išsaugotas sėkmingai", "eilučių"),
    ("cp1251 koi8-r cp866", "Ошибка", "Проверяет размер файла перед записью", "Новый отчёт"),
    ("cp1253 iso8859-7", "Σφάλμα", "Ελέγχει το μέγεθος του αρχείου", "Άδειο όνομα"),
    ("cp1255", "שגיאה", "בודק את גודל הקובץ לפני הכתיבה", "שם חדש"),
    ("cp1256", "خطأ", "يتحقق من حجم الملف قبل الكتابة", "اسم جديد"),
    ("cp874", "ชื่อ", "ตรวจสอบขนาดไฟล์ก่อนบันทึก", "ผิดพลาด"),
    ("cp932 euc-jp", "初期化", "書き込む前にファイルの大きさを確認する", "新しい名前"),
    ("gbk", "初始化", "写入之前检查文件的大小", "新的名称"),
    ("big5", "初始化", "寫入之前檢查檔案的大小", "新的名稱"),
    ("cp949", "초기화", "쓰기 전에 파일 크기를 확인합니다", "새 이름"),
]
_SUPERSETS = {"gb2312": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949", "tis-620": "cp874", "ascii": "utf-8"}


class Sample(NamedTuple):
    name: str
    data: bytes
    codec: str
    addition: str


def source_files() -> Iterator[Sample]:
    code = inspect.getsource(textwrap)
    for names, short, long, addition in COMMENTS:
        for codec in names.split():
            for comment in (short, long):
                yield Sample(f"{codec}: {comment}", f"# {comment}\n{code}".encode(codec), codec, addition)


def chardet_samples(folder: Path) -> Iterator[Sample]:
    """Each lies in a folder named for its encoding. The edit adds every foreign character that the file has."""
    for path in sorted(folder.glob("*/*")):
        try:
            codec = codecs.lookup(re.sub(r"(?<=\d)-[a-z]{4,}$", "", path.parent.name)).name
        except LookupError:
            continue  # Python has no EUC-TW
        codec, data = _SUPERSETS.get(codec, codec), path.read_bytes()
        foreign = {char for char in data.decode(codec, "ignore") if not char.isascii() and char.isalpha()}
        yield Sample(f"{path.parent.name}/{path.name}", data, codec, "".join(sorted(foreign)))


def reading(sample: Sample) -> str:
    text = decode(sample.data)
    if text == sample.data.decode(sample.codec, "replace").removeprefix("\ufeff"):
        return "right"
    return "binary" if text is None else "named" if guessed_encoding(sample.data) else "silent"


def writing(sample: Sample, addition: str) -> str:
    try:
        document = Document(sample.data)
        written = document.with_text(f"{document.text}\n{addition}\n")
    except PatchError:
        return "refused"
    expected = sample.data.decode(sample.codec, "replace") + f"\n{addition}\n"
    return "right" if written.decode(sample.codec, "replace") == expected else "wrong"


def main() -> int:
    sets = {"source with one foreign comment": list(source_files())}
    if len(sys.argv) > 1:
        sets["chardet's samples"] = list(chardet_samples(Path(sys.argv[1])))
    wrong = 0
    for title, samples in sets.items():
        print(f"{title}: {len(samples)} files\n  read: {dict(Counter(map(reading, samples)))}")
        print(f"  ASCII added: {dict(Counter(writing(sample, 'plain') for sample in samples))}")
        outcomes = {sample.name: writing(sample, sample.addition) for sample in samples}
        print(f"  foreign text added: {dict(Counter(outcomes.values()))}")
        for name in (name for name, outcome in outcomes.items() if outcome == "wrong"):
            print(f"  wrong: {name}")
            wrong += 1
    return wrong > 0


if __name__ == "__main__":
    raise SystemExit(main())
