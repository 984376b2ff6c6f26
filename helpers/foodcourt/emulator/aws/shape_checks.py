"""Turns each shape of a service model into a function that checks a value.

A request brings its whole history, so what is the same for every value of a shape is worked out once.
"""

import re
from collections.abc import Callable
from math import inf
from typing import Any

from foodcourt.json_values import Json

Check = Callable[[Any], None]

SCALAR_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "blob": (str,),
    "boolean": (bool,),
    "integer": (int,),
    "long": (int,),
    "float": (int, float),
    "double": (int, float),
    "timestamp": (int, float, str),
}


class Broken(Exception):
    """A value breaks a constraint. Its path grows as this passes up through what holds the value."""

    def __init__(self, value: Any, constraint: str) -> None:
        self._value, self._constraint = value, constraint
        self._path: list[str] = []

    def under(self, step: str) -> "Broken":
        self._path.insert(0, step)
        return self

    def message(self) -> str:
        value, path = self._value, ".".join(filter(None, self._path))
        shown = "null " if value is None else "" if isinstance(value, dict | list) else f"'{str(value)[:200]}' "
        return (
            f"1 validation error detected: Value {shown}at '{path}' failed to satisfy constraint: "
            f"Member must {self._constraint}"
        )


class Checks(dict[str, Check]):
    """By the shape's name. Each is made on first use: a service has thousands, and some hold themselves."""

    def __init__(self, shapes: Json) -> None:
        self._shapes = shapes

    def __missing__(self, name: str) -> Check:
        shape = self._shapes[name]
        kinds = {"structure": self._structure, "list": self._list, "map": self._map}
        self[name] = _anything if shape.get("document") else kinds.get(shape["type"], _scalar)(shape)
        return self[name]

    def _structure(self, shape: Json) -> Check:
        members = {key: member["shape"] for key, member in shape["members"].items()}
        documents = {key for key, name in members.items() if self._shapes[name].get("document")}
        required, is_union = shape.get("required", ()), shape.get("union")

        def check(value: Any) -> None:
            if type(value) is not dict:
                raise Broken(value, "be of type structure")
            for key, item in value.copy().items():
                if key in documents:
                    continue
                if item is None or key not in members:
                    del value[key]
                    continue
                try:
                    self[members[key]](item)
                except Broken as broken:
                    raise broken.under(key) from None
            for key in required:
                if key not in value:
                    raise Broken(None, "not be null").under(key)
            if is_union and len(value) != 1:
                raise Broken(value, f"set exactly one of the following keys: {', '.join(members)}")

        return check

    def _list(self, shape: Json) -> Check:
        member, least, most = shape["member"]["shape"], *_limits(shape)

        def check(value: Any) -> None:
            if type(value) is not list:
                raise Broken(value, "be of type list")
            if not least <= len(value) <= most:
                raise _out_of_range(value, least, most)
            for position, item in enumerate(value, start=1):
                try:
                    self[member](item)
                except Broken as broken:
                    raise broken.under(f"{position}.member") from None

        return check

    def _map(self, shape: Json) -> Check:
        least, most = _limits(shape)

        def check(value: Any) -> None:
            if type(value) is not dict:
                raise Broken(value, "be of type map")
            if not least <= len(value) <= most:
                raise _out_of_range(value, least, most)
            for key, item in value.items():
                self[shape["key"]["shape"]](key)
                try:
                    self[shape["value"]["shape"]](item)
                except Broken as broken:
                    raise broken.under(f"{key}.member") from None

        return check


def _anything(_value: Any) -> None:
    """A document may be any JSON."""


def _scalar(shape: Json) -> Check:
    types, enum, (least, most) = SCALAR_TYPES[shape["type"]], shape.get("enum"), _limits(shape)
    pattern = _compiled(shape["pattern"]) if "pattern" in shape else None

    def check(value: Any) -> None:
        if type(value) not in types:
            raise Broken(value, f"be of type {shape['type']}")
        if not least <= (len(value) if type(value) is str else value) <= most:
            raise _out_of_range(value, least, most)
        if enum and value not in enum:
            raise Broken(value, f"satisfy enum value set: [{', '.join(enum)}]")
        if pattern and not pattern.fullmatch(value):
            raise Broken(value, f"satisfy regular expression pattern: {shape['pattern']}")

    return check


def _limits(shape: Json) -> tuple[float, float]:
    return shape.get("min", -inf), shape.get("max", inf)


def _out_of_range(value: Any, least: float, most: float) -> Broken:
    measure, size = ("value", value) if isinstance(value, int | float) else ("length", len(value))
    bound = f"greater than or equal to {least}" if size < least else f"less than or equal to {most}"
    return Broken(value, f"have {measure} {bound}")


def _compiled(pattern: str) -> re.Pattern[str] | None:
    try:
        return re.compile(pattern)
    except re.error:
        # A few patterns use Java's syntax. Accepting is better than refusing what AWS accepts.
        return None
