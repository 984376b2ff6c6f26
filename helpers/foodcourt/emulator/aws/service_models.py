"""Finds a request's operation in botocore's description of the service, and checks its parameters against it.

The only module that reads botocore's data files, whose place and layout are private there.
"""

import gzip
import json
import re
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from foodcourt.emulator.aws import Invalid
from foodcourt.emulator.aws.honoured import refuse_unlisted
from foodcourt.emulator.aws.shape_checks import Broken, Checks
from foodcourt.emulator.incoming import Incoming
from foodcourt.json_values import Json


class Shapes:
    """Types, enums, patterns and limits. boto3 leaves most of these to the server."""

    def __init__(self, shapes: dict[str, Any]) -> None:
        self._shapes = shapes
        self._checks = Checks(shapes)

    def __getitem__(self, name: str) -> Json:
        return self._shapes[name]

    def members(self, name: str) -> dict[str, Any]:
        return self._shapes[name]["members"]

    def raw_member(self, name: str) -> str | None:
        """The member that is a request's whole body, if that body need not be JSON."""
        member = self._shapes[name].get("payload")
        return member if member and self._shapes[self.members(name)[member]["shape"]]["type"] == "blob" else None

    def from_text(self, name: str, text: str) -> Any:
        """A value from a path, a query or a header. Text that does not convert fails validation."""
        kind = self._shapes[name]["type"]
        if kind == "boolean":
            return {"true": True, "false": False}.get(text.lower(), text)
        return int(text) if kind in ("integer", "long") and re.fullmatch(r"-?[0-9]{1,18}", text) else text

    def from_template(self, name: str, value: Any) -> Any:
        """CloudFormation capitalises member names, and takes "true" for true and 1 for "1"."""
        shape = self._shapes[name]
        match shape["type"], value:
            case "structure", dict() if not shape.get("document"):
                given = {key.lower(): item for key, item in value.items()}
                refuse_unlisted("a template", value, " ".join(shape["members"]))
                return {
                    key: self.from_template(member["shape"], given[key.lower()])
                    for key, member in shape["members"].items()
                    if key.lower() in given
                }
            case "map", dict():
                return {key: self.from_template(shape["value"]["shape"], item) for key, item in value.items()}
            case "list", list():
                return [self.from_template(shape["member"]["shape"], item) for item in value]
            case "string" | "boolean" | "integer" | "long", str() | int() | float():
                return self.from_text(name, str(value))
            case "float" | "double", str():
                return float(value)
        return value

    def validate(self, name: str, value: Any, path: str = "") -> None:
        """Raise the first fault. Like AWS, it drops unknown and null members, here from `value` itself."""
        try:
            self._checks[name](value)
        except Broken as broken:
            raise Invalid(broken.under(path).message()) from None


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    route: re.Pattern[str]
    status: int
    input_shape: str | None
    shapes: Shapes
    # What its address has after the "?", such as S3's "versions".
    query: str

    def parameters(self, incoming: Incoming) -> dict[str, Any]:
        """The body, the path, the query and the headers as one validated dict, as boto3's caller wrote it."""
        if self.input_shape is None:
            return incoming.json()
        raw = self.shapes.raw_member(self.input_shape)
        # As text, so that the log can hold it. Encoding it the same way gives the bytes back.
        parameters: Json = {raw: incoming.body.decode(errors="surrogateescape")} if raw else incoming.json()
        request = incoming.request
        in_path = self.route.fullmatch(raw_path(incoming))
        assert in_path is not None
        for name, member in self.shapes.members(self.input_shape).items():
            key = member.get("locationName", name)
            match member.get("location"):
                case "uri":
                    text = unquote(in_path[key])
                case "querystring":
                    text = request.query_params.get(key)  # type: ignore[assignment]
                case "header":
                    text = request.headers.get(key)  # type: ignore[assignment]
                case _:
                    continue
            parameters[name] = None if text is None else self.shapes.from_text(member["shape"], text)
        self.shapes.validate(self.input_shape, parameters)
        return parameters


def raw_path(incoming: Incoming) -> str:
    """Still percent-encoded, because an ARN in the path holds slashes."""
    return incoming.request.scope["raw_path"].decode("latin-1")


def find_operation(service: str, incoming: Incoming) -> Operation | None:
    method, path = incoming.request.method, raw_path(incoming)
    return next((op for op in operations_of(service) if op.method == method and op.route.fullmatch(path)), None)


def operation_named(service: str, name: str) -> Operation:
    return next(operation for operation in operations_of(service) if operation.name == name)


@cache
def operations_of(service: str) -> list[Operation]:
    # Read directly: importing botocore's loader would double the time to the first answer.
    botocore = find_spec("botocore")
    assert botocore and botocore.origin
    file = max(Path(botocore.origin).parent.glob(f"data/{service}/*/service-2.json.gz"))
    model = json.loads(gzip.decompress(file.read_bytes()), object_hook=_without_documentation)
    shapes = Shapes(model["shapes"])
    return [
        Operation(
            name,
            spec["http"]["method"],
            _route(spec["http"]["requestUri"]),
            spec["http"].get("responseCode", 200),
            spec.get("input", {}).get("shape"),
            shapes,
            spec["http"]["requestUri"].partition("?")[2],
        )
        for name, spec in model["operations"].items()
    ]


def _without_documentation(part: Json) -> Json:
    """It would be half of a model's memory."""
    if isinstance(part.get("documentation"), str):
        del part["documentation"]
    return part


def _route(template: str) -> re.Pattern[str]:
    path = template.partition("?")[0]
    return re.compile(re.sub(r"\{(\w+)(\+?)\}", lambda m: f"(?P<{m[1]}>{'.' if m[2] else '[^/]'}+)", path))


def api_input(service: str, operation_name: str, properties: Json, **given: str) -> Json:
    """A resource's properties, and `given` parameters, as an operation's validated input."""
    operation = operation_named(service, operation_name)
    assert operation.input_shape is not None
    # Some types write tags as a list where the API has a map. Nothing here reads them.
    properties = {key: value for key, value in properties.items() if key != "Tags" or isinstance(value, dict)}
    parameters = {**operation.shapes.from_template(operation.input_shape, properties), **given}
    operation.shapes.validate(operation.input_shape, parameters)
    return parameters
