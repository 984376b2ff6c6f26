"""Reads a CloudFormation template before ministack does, which would deploy a misspelt property or a dangling GetAtt.

This is the only module that imports cfn-lint; its decoder and its rule classes are private there.
"""

import importlib
import inspect
import pkgutil
import threading
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import yaml

from foodcourt.emulator.aws import AwsError, NotEmulated
from foodcourt.emulator.aws.honoured import refuse_unlisted
from foodcourt.emulator.aws.ministack_tables import TEMPLATE
from foodcourt.emulator.deferred import defer, finish

MAX_FAULTS_SHOWN = 3
# Tables of instance types, 20 MB in all, for services that are refused here anyway.
UNUSED_RULES = tuple(f"cfnlint.rules.resources.{name}." for name in ("ectwo", "emr", "gamelift", "rds", "sagemaker"))
# cfn-lint keeps state between templates.
_linting = threading.Lock()


class BadTemplate(AwsError):
    def __init__(self, message: str) -> None:
        super().__init__("ValidationError", 400, message)


@cache
def warm_up() -> None:
    """Load cfn-lint in the background: a template usually follows the first call to CloudFormation."""

    def load() -> None:
        with _linting:
            _rules()

    threading.Thread(target=load, daemon=True).start()


@lru_cache(maxsize=64)
def check_template(text: str, region: str, supported: frozenset[str]) -> None:
    with _linting:
        try:
            faults = _faults(text, region, supported)
        except RecursionError:
            faults = ["It is nested too deeply, or holds itself."]
    if faults:
        if len(faults) > MAX_FAULTS_SHOWN:
            faults[MAX_FAULTS_SHOWN:] = [f"(and {len(faults) - MAX_FAULTS_SHOWN} more)"]
        raise BadTemplate("Template format error: " + "\n".join(faults))


def _faults(text: str, region: str, supported: frozenset[str]) -> list[str]:
    rules = _rules()
    from cfnlint.api import lint
    from cfnlint.decode.decode import decode_str
    from cfnlint.helpers import REGIONS

    if _has_yaml_alias(text):
        return ["YAML aliases are not allowed in CloudFormation templates"]
    template, unreadable = decode_str(text)
    if unreadable:
        return [f"JSON or YAML not well-formed (line {each.linenumber}): {each.message}" for each in unreadable]
    if not isinstance(template, dict) or not isinstance(template.get("Resources"), dict) or not template["Resources"]:
        return ["At least one Resources member must be defined."]
    if nulls := [f"[{path}] 'null' values are not allowed in templates" for path in _nulls(template)]:
        return nulls
    if "Transform" in template or "Fn::Transform" in text:
        raise NotEmulated("a template with a Transform")
    if "{{resolve:" in text:
        raise NotEmulated("a template with a dynamic reference, {{resolve:...}}")
    types = [each.get("Type") for each in template["Resources"].values() if isinstance(each, dict)]
    if "Conditions" in template or "Rules" in template or "Fn::If" in str(template):
        finish("sympy")
    matches = lint(text, rules, [region] if region in REGIONS else None)
    errors = [match for match in matches if match.rule.id.startswith("E")]
    # A type that does not exist is the template's fault; one that is only missing here is ours.
    others = sorted({kind for kind in types if isinstance(kind, str)} - supported)
    if others and not any(match.rule.id == "E3006" for match in errors):
        raise NotEmulated(f"the resource type {', '.join(others)}")
    if not errors:
        refuse_unlisted("a template", template, TEMPLATE)
    return [f"[{'/'.join(map(str, getattr(match, 'path', ())))}] {match.message[:400]}" for match in errors]


def _nulls(node: Any, path: str = "") -> Iterator[str]:
    """Where they are. cfn-lint lets most of them pass."""
    if node is None:
        yield path
    elif isinstance(node, dict | list):
        for key, item in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _nulls(item, f"{path}/{key}")


def _has_yaml_alias(text: str) -> bool:
    """yaml.dump writes one wherever a dict is used twice."""
    try:
        return "*" in text and text.lstrip()[0] != "{" and any(type(t) is yaml.AliasToken for t in yaml.scan(text))
    except yaml.YAMLError:
        # cfn-lint will say where.
        return False


def _load_only_sympys_logic() -> None:
    """All that cfn-lint uses until a template has conditions. The rest takes five times as long to import."""
    # Once there are conditions the rest must be loaded whole: its parts import each other, and only in its order.
    sympy = defer("sympy")
    for part in map(importlib.import_module, ("sympy.core", "sympy.logic")):
        vars(sympy).update({name: getattr(part, name) for name in part.__all__})


def _load_only_networkxs_cycles() -> None:
    """cfn-lint builds a graph and looks for cycles in it. The rest, 10 MB, loads only if a name of it is asked for."""
    networkx = defer("networkx")
    rest = [defer(f"networkx.{part}") for part in ("generators", "algorithms", "readwrite", "linalg", "drawing")]
    finish("networkx")
    used = [importlib.import_module(f"networkx.algorithms.{part}") for part in ("components", "cycles", "traversal")]

    def look_up(name: str) -> Any:
        for part in (*used, *rest):
            if hasattr(part, name):
                return getattr(part, name)
        raise AttributeError(f"module 'networkx' has no attribute {name!r}")

    vars(networkx)["__getattr__"] = look_up


@cache
def _rules() -> Any:
    """Only the rules for errors. cfn-lint's own loader builds them all, and two that only warn hold 40 MB."""
    _load_only_sympys_logic()
    _load_only_networkxs_cycles()
    from cfnlint import rules

    names = [each.name for each in pkgutil.walk_packages(rules.__path__, "cfnlint.rules.")]
    modules = [importlib.import_module(name) for name in names if not name.startswith(UNUSED_RULES)]
    classes: list[Any] = [each for module in modules for _, each in inspect.getmembers(module, inspect.isclass)]
    kinds = {each.id: each for each in classes if issubclass(each, rules.CloudFormationLintRule)}
    return rules.Rules({rule_id: kind() for rule_id, kind in kinds.items() if rule_id.startswith("E")})
