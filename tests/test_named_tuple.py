"""Our named tuple stands in for the standard one, so each test runs on both."""

import copy
import typing

import pytest

from copilot import named_tuple


@pytest.fixture(params=[named_tuple.NamedTuple, typing.NamedTuple], ids=["ours", "standard"])
def span(request):
    class Span(request.param):
        path: str
        first: int = 1
        last: int | None = None

        @property
        def is_open(self):
            return self.last is None

    return Span


def test_values_come_by_position_by_name_or_by_default(span):
    assert span("a") == ("a", 1, None)
    assert span("a", last=3) == ("a", 1, 3)
    assert span(last=3, first=2, path="a") == ("a", 2, 3)
    assert span._make(iter(["a", 2, 3])) == ("a", 2, 3)


@pytest.mark.parametrize(
    ("values", "named"), [((), {}), (("a", 1, 2, 3), {}), (("a",), {"path": "b"}), (("a",), {"other": 1})]
)
def test_a_missing_surplus_repeated_or_unknown_value_is_refused(span, values, named):
    with pytest.raises(TypeError):
        span(*values, **named)


def test_fields_and_methods_are_read_and_nothing_is_set(span):
    found = span("a", 2)
    assert (found.path, found.first, found.is_open) == ("a", 2, True)
    for name in ("path", "other"):
        with pytest.raises(AttributeError):
            setattr(found, name, "b")


def test_replacing_makes_another_of_the_same_class(span):
    changed = span("a")._replace(last=5)
    assert (type(changed), changed) == (span, ("a", 1, 5))
    with pytest.raises((TypeError, ValueError), match="other"):
        changed._replace(other=1)


def test_it_describes_itself(span):
    assert span._fields == span.__match_args__ == ("path", "first", "last")
    assert span._field_defaults == {"first": 1, "last": None}
    assert span("a")._asdict() == {"path": "a", "first": 1, "last": None}
    assert repr(span("a")) == "Span(path='a', first=1, last=None)"


def test_a_copy_is_equal(span):
    assert copy.deepcopy(span("a", 2, 3)) == ("a", 2, 3)
