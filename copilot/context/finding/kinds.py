"""What a file's path says of its part in the project."""

import re
from enum import IntEnum
from functools import lru_cache

from copilot.context.finding.query import Query
from copilot.context.finding.terms import terms_in
from copilot.workspace.syntax import language_of


class Kind(IntEnum):
    """In the order in which files are read when there are too many."""

    SOURCE = 0
    OTHER = 1  # settings, templates, data, and languages that are not listed here
    TEST = 2
    EXAMPLE = 3
    PROSE = 4
    FOREIGN = 5  # generated, or copied from another project
    UNREAD = 6  # found only by its name


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_CODE_WITHOUT_GRAMMAR = _set(
    "ada adb asm astro bat clj cljs cob cr d el elm erl f f90 fs gd gleam groovy hrl jl lisp m ml mli mm nim nix pas "
    "pl pm proto ps1 pxd pyx r rkt s scm sql sv svelte tcl tf v vb vhd vim vue zsh ipynb"
)
_PROSE = _set("adoc markdown md mdx org rst tex txt")
_UNREAD = _set(
    "7z a avif bin bmp bz2 class csv dat db dll dylib eot exe gif gz ico jar jpeg jpg lock log map mo mov mp3 mp4 npy "
    "npz o otf parquet pdf pkl png po pot pyc pyd snap so sqlite sum svg tar tgz tif tiff tsv ttf wasm wav webp whl "
    "woff woff2 xz zip"
)
_FOLDERS = {
    Kind.FOREIGN: _set("vendor vendored third_party thirdparty 3rdparty node_modules extern externals dist generated"),
    Kind.TEST: _set("test tests spec specs testdata fixtures e2e mocks testsuite"),
    Kind.EXAMPLE: _set("example examples sample samples demo demos bench benches benchmark benchmarks doc docs"),
}
_ASKING_FOR = {
    Kind.OTHER: "config configuration settings workflow template stylesheet",
    Kind.TEST: "test spec",
    Kind.EXAMPLE: "example benchmark",
    Kind.PROSE: "docs documentation documented readme guide changelog",
}
_UNREAD_NAME = re.compile(
    r"[.-]min\.(?:[cm]?js|css|json)$|-lock\.(?:json|ya?ml|toml)$|^(?:RECORD|LICEN[CS]E|COPYING|AUTHORS)\b"
)
_TEST_NAME = re.compile(r"^tests?[_.]|[_.-](?:tests?|spec)\.|[a-z0-9](?:Tests?|Spec|IT)\.|^conftest\.")
_GENERATED_NAME = re.compile(r"\.pb\.|_pb2\b|[._]generated\b|\.g\.\w+$")


@lru_cache(maxsize=1 << 15)
def kind_of(path: str) -> Kind:
    folder, _, name = path.rpartition("/")
    ending = name.rpartition(".")[2].lower() if "." in name else ""
    if ending in _UNREAD or _UNREAD_NAME.search(name):
        return Kind.UNREAD
    if _GENERATED_NAME.search(name):
        return Kind.FOREIGN
    place = kind_of_folder(folder)
    if ending in _PROSE:
        return max(place, Kind.PROSE)
    if place != Kind.SOURCE:
        return place
    if _TEST_NAME.search(name):
        return Kind.TEST
    return Kind.SOURCE if ending in _CODE_WITHOUT_GRAMMAR or language_of(name) else Kind.OTHER


@lru_cache(maxsize=1 << 14)
def kind_of_folder(folder: str) -> Kind:
    if not folder:
        return Kind.SOURCE
    above, _, name = folder.rpartition("/")
    if name == "LC_MESSAGES":  # gettext's translations
        return Kind.UNREAD
    kind = kind_of_folder(above)
    if kind != Kind.SOURCE or "/main/" in f"/{folder}":  # below `src/main`, folders are packages such as `com/example`
        return kind
    name = name.lower().strip("_")
    if name.endswith(("-test", "-tests", "_test", "_tests", ".tests")):
        return Kind.TEST
    return next((kind for kind, names in _FOLDERS.items() if name in names), Kind.SOURCE)


def without_ending(name: str) -> str:
    return name.rpartition(".")[0] or name


def kinds_asked_for(query: Query) -> list[Kind]:
    """A long report that mentions a test is still about the source."""
    asked = (kind for kind, words in _ASKING_FOR.items() if any(term in query.title_terms for term in terms_in(words)))
    return [] if query.is_report else list(asked)
