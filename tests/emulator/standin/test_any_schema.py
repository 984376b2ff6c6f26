import random
from contextlib import suppress
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import validate

from foodcourt.emulator.model.conversation import Message, ModelFailure, Prompt, Tool, ToolResult
from foodcourt.emulator.model.standin import stand_in
from tests.emulator.standin.measure import CASES, CONVERSATIONS, play

NAMES = st.sampled_from(["city", "quantity", "date", "text", "id", "query", "total", "expression", "on", "price"])
KEYWORDS = st.sampled_from(
    [
        *("type", "properties", "required", "items", "enum", "const", "$ref", "anyOf", "default", "format"),
        *("pattern", "minimum", "maximum", "multipleOf", "minLength", "minItems", "description", "error"),
    ]
)
WORDS = st.sampled_from(["#", "object", "array", "integer", "number", "null", "(", "date"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | WORDS | NAMES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYWORDS | NAMES, inner, max_size=4),
    max_leaves=10,
)
LEAVES = st.sampled_from(
    [
        *({"type": name} for name in ("string", "integer", "number", "boolean")),
        {"type": "string", "minLength": 9, "maxLength": 12},
        {"type": "string", "pattern": r"^\d{3}$", "minLength": 3},
        {"type": "integer", "minimum": 3, "maximum": 9, "multipleOf": 2},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {"enum": ["savings", "Paris", 3]},
        {"const": "x"},
        {"anyOf": [{"type": "null"}, {"type": "integer"}], "default": None},
    ]
)
ODD = [*"',.?&+#$(-:", "of", "the", "one", "1st", "#12", "or", "saying", "Fridays", "İ", "🙂", "please"]
REQUESTS = st.lists(
    st.sampled_from([text for case in CASES + CONVERSATIONS for text in case.turns])
    | st.sampled_from(["Get it", "then get them", "and the cheapest", "what about"])
    | st.text(max_size=20)
    | st.text('하나두개주세요랑은얼마 2,.?"\n', max_size=12),
    max_size=3,
).map(" ".join)


def objects(inner):
    def build(properties, optional):
        return {"type": "object", "properties": properties, "required": list(properties)[optional:]}

    return st.builds(build, st.dictionaries(NAMES, inner, max_size=4), st.integers(0, 2))


def arrays(inner):
    return st.builds(lambda items, n: {"type": "array", "items": items, "minItems": n}, inner, st.integers(0, 2))


SCHEMAS = objects(st.recursive(LEAVES, lambda inner: objects(inner) | arrays(inner), max_leaves=4))


def calls_made(schema, texts, content):
    """Talk until the stand-in stops, then force one more call."""
    tools = [Tool("get_thing", "Get, find, add, set, book or show anything.", schema)]
    history, made = [], []
    for text in texts:
        history.append(Message("user", text))
        for _ in range(10):
            turn = stand_in(Prompt(history, tools))
            calls = tuple(replace(call, id=str(at)) for at, call in enumerate(turn.calls))
            history.append(Message("assistant", turn.text, calls))
            if not calls:
                break
            made += calls
            history.append(Message("user", results=tuple(ToolResult(call.id, content) for call in calls)))
        assert turn.text
    forced = stand_in(Prompt(history, tools, must_call=True)).calls
    assert forced
    return [*made, *forced]


@settings(max_examples=150)
@given(SCHEMAS, st.lists(REQUESTS, min_size=1, max_size=2), JSON)
def test_arguments_fit_the_schema(schema, texts, content):
    for call in calls_made(schema, texts, content):
        validate(call.arguments, schema)


@settings(max_examples=150)
@given(JSON | objects(st.dictionaries(KEYWORDS, JSON, max_size=4)), st.lists(REQUESTS, max_size=2), JSON)
def test_no_schema_or_result_makes_it_crash(schema, texts, content):
    # A schema that nothing fits is refused in words.
    with suppress(ModelFailure):
        assert all(isinstance(call.arguments, dict) for call in calls_made(schema, texts, content))


def test_a_schema_may_refer_to_itself():
    node = {"$ref": "#"}
    properties = {"left": node, "right": node, "children": {"type": "array", "items": node}}
    schema = {"properties": properties | {"city": {"type": "string"}}, "required": ["city", "children"]}
    for call in calls_made(schema, ["Get Paris"], None):
        validate(call.arguments, schema)
        assert call.arguments["city"] == "Paris"


def test_no_broken_message_makes_it_crash():
    chance = random.Random(0)
    for case in chance.sample(CASES + CONVERSATIONS, 600):
        words = case.turns[-1].split()
        at = chance.randrange(len(words))
        words[at : at + chance.choice([0, 1, 99])] = chance.choice([[], [words[at].title()], [chance.choice(ODD)]])
        assert play(replace(case, turns=[*case.turns[:-1], " ".join(words)]))[1].text
