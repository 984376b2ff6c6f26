"""No setting is taken and ignored: a row lists those that are honoured, and every other is refused by name.

A row is a text of dotted paths, such as "Name Code.ZipFile Tracing.Mode=PassThrough Tools.*.Name". A path honours
all that lies under it, `=a|b` only those values, and `*` any key of a map. Lists add nothing to a path. Letter case
does not count, so one row serves both an operation's parameters and a resource's properties.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from foodcourt.emulator.aws import NotEmulated

EMPTY: tuple[object, ...] = (None, "", [], {})


@dataclass
class _Node:
    children: dict[str, "_Node"] = field(default_factory=dict)
    values: set[str] = field(default_factory=set)
    whole: bool = False


def refuse_unlisted(what: str, given: Any, row: str) -> None:
    """`what` names the operation or the resource type. An empty value asks for nothing, and passes."""
    if unlisted := list(dict.fromkeys(_unlisted(given, _tree(row), ""))):
        raise NotEmulated(f"{', '.join(unlisted)} in {what}")


def _unlisted(value: Any, node: _Node | None, path: str) -> Iterator[str]:
    if value in EMPTY:
        return
    if node is None:
        yield path
    elif isinstance(value, list):
        for item in value:
            yield from _unlisted(item, node, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            child = node.children.get(str(key).lower()) or node.children.get("*")
            if not (child and child.whole):
                yield from _unlisted(item, child, f"{path}.{key}" if path else key)
    elif str(value).lower() not in node.values:
        yield f"{path}={str(value)[:80]}"


@cache
def _tree(row: str) -> _Node:
    root = _Node()
    for entry in row.lower().split():
        path, _, values = entry.partition("=")
        node = root
        for key in path.split("."):
            node = node.children.setdefault(key, _Node())
        if values:
            node.values.update(values.split("|"))
        else:
            node.whole = True
    return root
