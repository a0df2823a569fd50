"""`typing.NamedTuple`, less what makes it slow to define: it compiles a constructor for each class.

A short `ask` defines ninety of these classes, and with the standard one that is a tenth of its time. Type checkers are
given the standard one.
"""

from _collections import _tuplegetter  # type: ignore[import-not-found]
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Self


class _WithFields(type):
    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> "_WithFields":
        fields = tuple(field for field in body.get("__annotations__", ()) if not field.startswith("_"))
        defaults = {field: body[field] for field in fields if field in body}
        body |= {field: _tuplegetter(position, None) for position, field in enumerate(fields)}
        body |= {"__slots__": (), "__match_args__": fields, "_fields": fields, "_field_defaults": defaults}
        return super().__new__(cls, name, bases, body)


class _NamedTuple(tuple[Any, ...], metaclass=_WithFields):
    _fields: ClassVar[tuple[str, ...]]
    _field_defaults: ClassVar[dict[str, Any]]

    def __new__(cls, /, *values: Any, **named: Any) -> Self:
        if named or len(values) != len(cls._fields):
            defaults, remaining = cls._field_defaults, cls._fields[len(values) :]
            try:
                values += tuple([named.pop(field) if field in named else defaults[field] for field in remaining])
            except KeyError as missing:
                raise TypeError(f"{cls.__name__} needs a value for {missing}") from None
            if named or len(values) > len(cls._fields):
                raise TypeError(f"{cls.__name__} takes one value for each of {', '.join(cls._fields)}")
        return tuple.__new__(cls, values)

    @classmethod
    def _make(cls, values: Iterable[Any]) -> Self:
        return cls(*values)

    def _replace(self, /, **changes: Any) -> Self:
        changed = tuple.__new__(type(self), map(changes.pop, self._fields, self))
        if changes:
            raise TypeError(f"{type(self).__name__} has no field {', '.join(changes)}")
        return changed

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{field}={value!r}' for field, value in self._asdict().items())})"


if TYPE_CHECKING:
    from typing import NamedTuple as NamedTuple  # noqa: TID251
else:
    NamedTuple = _NamedTuple
