"""The definitions in a source file, as a parser sees them."""

import os
import re
from functools import lru_cache
from typing import TYPE_CHECKING

from copilot.named_tuple import NamedTuple
from copilot.text import bare_lines, one_line, well_formed, with_lf

if TYPE_CHECKING:
    from ast_grep_py import SgNode

MAX_PARSED_CHARS = 2_000_000
# The parser counts each node's column from the start of its line, so a minified line would take quadratic time.
_MAX_LINE_CHARS = 2000
_MAX_NESTING = 8  # owners that are named


class _Grammar(NamedTuple):
    endings: str  # of its files
    kinds: str  # of the nodes that define something
    bindings: str = ""  # kinds that define something only where their value is a function or a class


_SCRIPT = "function_declaration generator_function_declaration class_declaration method_definition"
_TYPED = (
    f"{_SCRIPT} abstract_class_declaration interface_declaration enum_declaration type_alias_declaration "
    "internal_module abstract_method_signature"
)
_BINDINGS = "variable_declarator assignment_expression pair"
_C = "function_definition struct_specifier enum_specifier union_specifier type_definition preproc_function_def"
_CLASSES = "class_declaration interface_declaration enum_declaration method_declaration"
_JAVA = f"{_CLASSES} record_declaration constructor_declaration"
_GRAMMARS = {
    "python": _Grammar(".py .pyi .pyw", "function_definition class_definition"),
    "javascript": _Grammar(".js .jsx .mjs .cjs", _SCRIPT, f"{_BINDINGS} field_definition"),
    "typescript": _Grammar(".ts .mts .cts", _TYPED, f"{_BINDINGS} public_field_definition"),
    "tsx": _Grammar(".tsx", _TYPED, f"{_BINDINGS} public_field_definition"),
    "go": _Grammar(".go", "function_declaration method_declaration type_spec type_alias"),
    "rust": _Grammar(
        ".rs",
        "function_item function_signature_item struct_item enum_item union_item trait_item impl_item mod_item "
        "type_item macro_definition",
    ),
    "java": _Grammar(".java", f"{_JAVA} annotation_type_declaration"),
    "c": _Grammar(".c", _C),
    "cpp": _Grammar(".h .cc .cpp .cxx .hh .hpp .hxx .cu", f"{_C} class_specifier"),
    "csharp": _Grammar(".cs", f"{_JAVA} struct_declaration property_declaration"),
    "ruby": _Grammar(".rb .rake", "method singleton_method class module"),
    "php": _Grammar(".php", f"{_CLASSES} function_definition trait_declaration"),
    "kotlin": _Grammar(".kt .kts", "class_declaration object_declaration function_declaration type_alias"),
    "swift": _Grammar(
        ".swift",
        "class_declaration protocol_declaration function_declaration protocol_function_declaration init_declaration",
    ),
    "scala": _Grammar(
        ".scala .sc",
        "class_definition object_definition trait_definition enum_definition function_definition function_declaration",
    ),
    "dart": _Grammar(
        ".dart",
        "class_declaration mixin_declaration enum_declaration extension_declaration function_declaration "
        "method_declaration",
    ),
    "lua": _Grammar(".lua", "function_declaration", "assignment_statement field"),
    "bash": _Grammar(".sh .bash", "function_definition"),
    "elixir": _Grammar(".ex .exs", "call"),
    "haskell": _Grammar(".hs", "function bind data_type newtype class instance"),
    "solidity": _Grammar(
        ".sol",
        "contract_declaration interface_declaration library_declaration struct_declaration function_definition "
        "modifier_definition",
    ),
    "zig": _Grammar(".zig", "function_declaration"),
}
_BY_ENDING = {ending: language for language, grammar in _GRAMMARS.items() for ending in grammar.endings.split()}

_FUNCTION_VALUES = {"arrow_function", "function_expression", "generator_function", "class", "function_definition"}
_DECORATORS = {"decorator", "attribute_item", "template_parameter_list"}
_BETWEEN_DECORATORS = {"comment", "line_comment", "block_comment", "export", "default"}
_ELIXIR_DEFINERS = {"def", "defp", "defmodule", "defmacro", "defmacrop", "defprotocol", "defimpl"}
_LANGUAGES_WITH_OUTER_DECORATORS = {"python", "javascript", "typescript", "tsx", "rust", "cpp"}


class Definition(NamedTuple):
    name: str  # bare, as in `total`
    heading: str  # the line that names it
    first: int  # lines, counted from 1, with any decorators
    last: int
    owner: str = ""  # what it belongs to, joined by dots: the definitions round it, a receiver, the `x` of `x.y = ...`
    line: int = 0  # where its heading is

    @property
    def full_name(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


def language_of(path: str) -> str | None:
    return _BY_ENDING.get(os.path.splitext(path)[1].lower())


def _tree(text: str, language: str) -> "SgNode":
    from ast_grep_py import SgRoot

    return SgRoot(with_lf(text), language).root()


@lru_cache(maxsize=64)
def definitions(path: str, text: str) -> list[Definition]:
    """In the order of the file, so an outer one comes before those inside it. Minified lines define nothing."""
    language = language_of(path)
    if not language or len(text) > MAX_PARSED_CHARS:
        return []
    lines = [line if len(line) <= _MAX_LINE_CHARS else "" for line in bare_lines(well_formed(text))]
    grammar = _GRAMMARS[language]
    bindings = grammar.bindings.split()
    tree = _tree("\n".join(lines) + "\n", language)
    found = []
    around: list[tuple[int, list[str]]] = []  # where each open definition ends, and the parts of its full name
    for node in tree.find_all(any=[{"kind": kind} for kind in grammar.kinds.split() + bindings]):
        name = _bound_name(node) if node.kind() in bindings else _declared_name(node, language)
        parts = _receiver(node) + _parts_of(name.text()) if name else []
        if not (name and parts):
            continue
        span, line = node.range(), name.range().start.line
        while around and around[-1][0] <= span.start.index:
            around.pop()
        if around:
            parts = around[-1][1][-_MAX_NESTING:] + parts
        around.append((span.end.index, parts))
        first = span.start.line
        if language in _LANGUAGES_WITH_OUTER_DECORATORS:
            first = _first_decorator(node).range().start.line
        last = span.end.line + 1 if span.end.column else span.end.line  # a macro ends with its line break
        heading = one_line(lines[line], 120).rstrip(" {")
        found.append(Definition(parts[-1], heading, first + 1, last, ".".join(parts[:-1]), line + 1))
    return found


def _declared_name(node: "SgNode", language: str) -> "SgNode | None":
    kind = node.kind()
    if language == "elixir":
        return _elixir_name(node)
    if language == "kotlin":  # its grammar names no fields
        return next((child for child in node.children() if child.kind().endswith("_identifier")), None)
    if language == "dart" and kind in ("function_declaration", "method_declaration"):
        signature = node.find(kind="identifier", inside={"kind": "function_signature", "field": "name"})
        return signature or node.find(kind="identifier", inside={"regex": "", "field": "name"})
    if (kind.endswith("_specifier") or kind == "mod_item") and not node.field("body"):
        return None  # it only mentions what is defined elsewhere
    if declarator := node.field("declarator"):
        while inner := _inner_declarator(declarator):
            declarator = inner
        return declarator
    return node.field("name") or node.field("type")


def _inner_declarator(declarator: "SgNode") -> "SgNode | None":
    if declarator.kind() in ("reference_declarator", "parenthesized_declarator"):
        return next(iter(declarator.named_children()), None)
    return declarator.field("declarator")


def _elixir_name(call: "SgNode") -> "SgNode | None":
    """In Elixir a definition is a call such as `def total(cart)`."""
    target, *rest = call.named_children()
    if rest and target.kind() == "identifier" and target.text() in _ELIXIR_DEFINERS:
        return rest[0].find(any=[{"kind": "identifier"}, {"kind": "alias"}])
    return None


def _bound_name(binding: "SgNode") -> "SgNode | None":
    """The name to which an assignment, a field or a key gives a function, or an object with methods."""
    value = binding.field("value") or binding.field("right")
    if not (value and _is_function_like(value)):
        return None
    name = binding.field("name") or binding.field("left") or binding.field("key") or binding.field("property")
    return name if name and not name.kind().endswith("_pattern") else None


def _is_function_like(value: "SgNode") -> bool:
    kind = value.kind()
    if kind == "object":
        members = (member.field("value") or member for member in value.named_children())
        return any(member.kind() in _FUNCTION_VALUES or member.kind() == "method_definition" for member in members)
    if kind == "call_expression" and (arguments := value.field("arguments")):  # a wrapper, as in `memo(() => ...)`
        is_plain_call = (callee := value.field("function")) is not None and callee.kind() == "identifier"
        return is_plain_call and any(given.kind() in _FUNCTION_VALUES for given in arguments.named_children()[:1])
    if kind == "assignment_expression" and (right := value.field("right")):  # as in `a = b.c = function`
        return right.kind() in _FUNCTION_VALUES
    return kind in _FUNCTION_VALUES


def _receiver(node: "SgNode") -> list[str]:
    """The type that a Go method belongs to."""
    receiver = node.field("receiver")
    name = receiver.find(kind="type_identifier") if receiver and receiver.kind() == "parameter_list" else None
    return [name.text()] if name else []


def _parts_of(name: str) -> list[str]:
    """`Cart.prototype.total` and `Cart<T>::total` as `Cart` and `total`."""
    name = name[:300]
    if "operator" not in name:
        name = re.sub(r"<.*>|^&(?:'\w+ )?(?:mut )?|^dyn ", "", name, flags=re.DOTALL)
    parts = (part.strip("'\"` \n") for part in re.split(r"[.:]+", name))
    return [part for part in parts if part not in ("", "prototype", "this")]


def _first_decorator(node: "SgNode") -> "SgNode":
    """The first of the decorators that stand before `node` as its siblings, or else `node` itself."""
    first, before = node, node.prev()
    while before and (before.kind() in _DECORATORS or before.kind() in _BETWEEN_DECORATORS):
        if before.kind() in _DECORATORS:
            first = before
        before = before.prev()
    return first
