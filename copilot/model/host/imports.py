"""Importing the provider module without the parts of litellm and its dependencies that no call uses."""

import contextlib
import dataclasses
import importlib
import os
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache, partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# litellm imports these, and no completion takes a name from them.
_UNUSED = ("litellm.rag", "litellm.rag.main", "litellm.integrations.otel")
_RE_EXPORT = re.compile(r"^from (\.\S+) import (\([^)]*\)|.*)", re.MULTILINE)
_NO_STATEMENT = re.compile(r"#.*|from __future__ import annotations|\s")


@cache
def provider() -> ModuleType:
    sys.meta_path.insert(0, _Finder())
    # httpx imports its command line client, and with it click, rich and pygments, unless that fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    with _validators_built_on_first_use(), _methods_compiled_on_first_use():
        return importlib.import_module("copilot.model.provider")


@contextlib.contextmanager
def _validators_built_on_first_use() -> Iterator[None]:
    """litellm makes hundreds of pydantic's type adapters as it is imported, and a call uses few.

    pydantic can put off building one, but its option for that cannot be given from outside.
    """
    from pydantic import TypeAdapter

    usual = vars(TypeAdapter).get("_defer_build")
    TypeAdapter._defer_build = True  # type: ignore[assignment, method-assign]
    try:
        yield
    finally:
        TypeAdapter._defer_build = usual  # type: ignore[assignment, method-assign]


@contextlib.contextmanager
def _methods_compiled_on_first_use() -> Iterator[None]:
    """litellm has 600 dataclasses. Before Python 3.13, each of their methods is compiled apart, and few are called."""
    namespace = vars(dataclasses)
    usual = namespace.get("_create_fn")

    def deferred(name: str, *arguments: Any, **options: Any) -> Any:
        assert usual
        compiled = cache(partial(usual, name, *arguments, **options))

        def method(*given: Any) -> Any:
            return compiled()(*given)

        method.__name__ = name
        return compiled() if name == "__init__" else method  # libraries read the signature of `__init__`

    namespace["_create_fn"] = deferred
    try:
        yield
    finally:
        namespace["_create_fn"] = usual


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        # Each package under `openai.types` imports every class of its part of the API. litellm needs about half.
        if not (name.startswith("openai.types") or name in _UNUSED):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and name in _UNUSED:
            spec.loader = _EmptyLoader(name, spec.origin)
        elif spec and spec.origin and os.path.basename(spec.origin) == "__init__.py":
            spec.loader = _LazyPackageLoader(name, spec.origin)
        return spec


class _EmptyLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        pass


class _LazyPackageLoader(SourceFileLoader):
    """Loads a package that only re-exports names so that each is imported when it is first used."""

    def exec_module(self, module: ModuleType) -> None:
        source = self.get_source(module.__name__) or ""
        renames = any(name != alias for name, alias in re.findall(r"\b(\w+) as (\w+)", source))
        if renames or _NO_STATEMENT.sub("", _RE_EXPORT.sub("", source)):  # it does more than re-export
            super().exec_module(module)
            return
        homes = {name: home for home, names in _RE_EXPORT.findall(source) for name in re.findall(r"\w+", names)}
        homes.pop("as", None)

        def import_name(name: str) -> object:
            if name in homes:
                setattr(module, name, getattr(importlib.import_module(homes[name], module.__name__), name))
            elif PathFinder.find_spec(f"{module.__name__}.{name}", module.__path__):
                importlib.import_module(f".{name}", module.__name__)
            else:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            return getattr(module, name)

        vars(module).update(__getattr__=import_name, __all__=list(homes))
