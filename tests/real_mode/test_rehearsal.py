"""Every lesson in real mode against an awkward emulator, and the IAM policies against what the lessons called."""

import itertools
import json
import re
from collections import Counter
from functools import cache

import pytest

from foodcourt import catalog
from foodcourt.cloud.scripts import call, forever, turn
from foodcourt.emulator.model.awkward import BEFORE_A_CALL, BEFORE_A_LOOK
from foodcourt.evaluation import load_cases
from foodcourt.evaluation.trials import MAX_TURNS
from foodcourt.live import aws_guard
from foodcourt.live.choice import needs_of
from foodcourt.live.meter import CALLS_PER_CELL, CALLS_PER_PROCESS
from foodcourt.paths import DATA, NOTEBOOKS, ROOT
from tests.real_mode import permissions
from tests.real_mode.permissions import CLASSMATES_TAG, TAG, policy_file
from tests.real_mode.rehearsal import MODEL_CALLS, POLLS, doctors_calls, mishaps, rehearse

LESSONS = sorted(path.name[:2] for path in NOTEBOOKS.glob("*.ipynb"))
# Its model calls wait for the learner's own stall.
CALLS_NO_MODEL = "52"
# Each policy, and how the numbers of its lessons begin.
POLICIES = {"levels-1-and-2": ("0", "1", "2", "61", "62"), "level-3": ("3",), "level-5": ("5",), "lesson-63": ("63",)}
FILES = (*POLICIES, "deploying", "boundary")
each_lesson = pytest.mark.parametrize("number", LESSONS)
each_policy = pytest.mark.parametrize("name", POLICIES)


@pytest.fixture(scope="module")
def rehearsed(far_emulator, tmp_path_factory):
    return cache(lambda number: rehearse(number, far_emulator, tmp_path_factory.mktemp(number)))


def shown(run):
    return json.dumps([cell.get("outputs") for cell in run.notebook.cells])


@each_lesson
def test_no_cell_raises_and_nothing_is_left(rehearsed, number):
    run = rehearsed(number)
    assert (run.status, run.left) == (0, []), run.said
    assert all(cell.execution_count for cell in run.notebook.cells if cell.cell_type == "code")
    assert "AWS: REAL. Google: REAL." in shown(run)
    assert needs_of(number).cost in run.said


@each_lesson
def test_it_was_throttled_and_tried_again(rehearsed, number):
    tries = [entry for entry in rehearsed(number).served if entry["operation"] in MODEL_CALLS]
    assert bool(tries) == (number != CALLS_NO_MODEL)
    for operation in {entry["operation"] for entry in tries}:
        first, second, *_ = (entry for entry in tries if entry["operation"] == operation)
        assert "Too many requests" in str(first["error"])
        assert second["request"] == first["request"] and "Too many requests" not in str(second.get("error"))


@each_lesson
def test_it_waited_for_every_change_to_a_stack(rehearsed, number):
    calls = rehearsed(number).calls
    changes = [
        at
        for at, call in enumerate(calls)
        if re.fullmatch("(Create|Update|Delete)Stack", call["operation"]) and "Error" not in call["reply"]
    ]
    assert bool(changes) == (needs_of(number).deploys and number != CALLS_NO_MODEL)
    for at in changes:
        stale, events, *polls = calls[at + 1 : at + 3 + POLLS]
        assert "_IN_PROGRESS" not in str(stale["reply"]) and events["operation"] == "DescribeStackEvents"
        assert [call["operation"] for call in (stale, *polls)] == ["DescribeStacks"] * (1 + POLLS)
        assert all(call["reply"]["Stacks"][0]["StackStatus"].endswith("_IN_PROGRESS") for call in polls)


def test_a_delete_that_failed_was_made_again(rehearsed):
    deleted = [asked["StackName"] for asked in rehearsed("34").asked("DeleteStack")]
    assert deleted.count(f"fc-{TAG}-34-food-court") == 2


@each_lesson
def test_each_role_had_the_boundary_which_takes_no_action_from_it(rehearsed, number):
    within = {action for statement in policy_file("boundary")["Statement"] for action in statement["Action"]}
    for made in rehearsed(number).calls:
        for role in permissions.properties_of(made, "AWS::IAM::Role"):
            assert role["PermissionsBoundary"].endswith(f":policy/fc-{TAG}-boundary")
            for statement in (
                each for inline in role.get("Policies", ()) for each in inline["PolicyDocument"]["Statement"]
            ):
                assert (
                    set([statement["Action"]] if isinstance(statement["Action"], str) else statement["Action"])
                    <= within
                )


def test_ingestion_and_a_vertex_agent_took_several_polls(rehearsed):
    jobs = [call["reply"]["ingestionJob"] for call in rehearsed("33").calls if call["operation"] == "GetIngestionJob"]
    assert [job["status"] for job in jobs] == ["IN_PROGRESS"] * POLLS + ["COMPLETE"]
    looks = [entry for entry in rehearsed("41").served if entry["operation"] == "agents.get"]
    assert ["error" in entry for entry in looks] == [True] * POLLS + [False]


def interactions_of(run, operation="create"):
    return [entry for entry in run.served if entry["operation"] == f"interactions.{operation}"]


@pytest.mark.parametrize("number", ["41", "51"])
def test_a_new_vertex_project_was_waited_for_and_its_repeated_text_was_dropped(rehearsed, number):
    run = rehearsed(number)
    tries = interactions_of(run)[1 : POLLS + 2]
    assert ["Resource setup" in str(entry.get("error")) for entry in tries] == [True] * POLLS + [False]
    assert "/workspace/.agent/skills" in tries[-1]["system"].partition("\n")[0]
    assert "Will that be all?" in shown(run)
    assert "Will that be all?**Certainly!**" not in shown(run)


@each_lesson
def test_it_takes_under_a_third_of_the_limit_of_the_process(rehearsed, number):
    run = rehearsed(number)
    counted = {
        "aws": [call for call in run.calls if aws_guard.is_model_call(call["operation"])],
        "google": [entry for entry in interactions_of(run) if "error" not in entry],
    }
    assert any(counted.values()) == (number != CALLS_NO_MODEL)
    for cloud, calls in counted.items():
        assert len(calls) < CALLS_PER_PROCESS[cloud] / 3, cloud


def test_a_model_that_never_stops_cannot_take_lesson_61s_measurement_past_a_cells_limit():
    assert max(Counter(case.split for case in load_cases()).values()) * MAX_TURNS <= CALLS_PER_CELL["aws"]


def assert_every_conversation_was_deleted(run):
    made = {entry["response"]["id"] for entry in interactions_of(run) if "response" in entry}
    assert made == {entry["request"]["id"] for entry in interactions_of(run, "delete")} != set()


def test_the_sales_figures_are_left_in_no_conversation(rehearsed):
    assert_every_conversation_was_deleted(rehearsed("42"))


@pytest.mark.parametrize(
    ("number", "line", "seen"),
    [
        ("41", turn("Which stall do you mean?"), "Which stall"),
        ("42", turn("Which stall do you mean?"), "No report"),
        ("51", turn("Which stall do you mean?"), "Which stall"),
        ("42", turn(call("place_order", dish="pizza", quantity=2)), "not on the menu"),
    ],
)
def test_google_lessons_bear_a_model_that_asks_back_or_calls_wrongly(far_emulator, tmp_path, number, line, seen):
    run = rehearse(number, far_emulator, tmp_path, forever(line))
    assert run.status == 0, run.said
    assert seen in shown(run)
    if number == "42":
        assert_every_conversation_was_deleted(run)


PIZZA = call("calculate_price", dish="pizza")


@pytest.mark.parametrize(
    ("number", "lines", "seen"),
    [
        *((number, [], "Which stall") for number in ("00", "12", "21", "22", "23")),
        ("13", [], "Which"),
        ("31", [], "Which stall"),
        ("32", [], "No pause at udon"),
        ("63", [], "Which stall"),
        ("61", [], "3 of 8"),
        *(
            (number, [turn(call(tool, food=1), call("cook")), turn()], "Which")
            for number, tool in (("33", "check_allergens"), ("34", "udon___place_order"), ("62", "place_order"))
        ),
        ("11", [], "Here is an example"),
        ("11", [turn(), *[turn(PIZZA, PIZZA)] * 3, turn()], "cannot take"),
    ],
)
def test_first_lessons_bear_a_model_that_asks_back_or_calls_wrongly(far_emulator, tmp_path, number, lines, seen):
    run = rehearse(number, far_emulator, tmp_path, *lines, forever(turn("Which stall do you mean?")))
    assert run.status == 0, run.said
    assert seen in shown(run)


def test_the_model_had_other_habits(rehearsed):
    for number in set(LESSONS) - {CALLS_NO_MODEL}:
        run = rehearsed(number)
        assert re.search(f"Certainly!|{BEFORE_A_CALL}", shown(run) + json.dumps(run.served)), number
    for number in ("11", "23", "31", "34"):
        assert BEFORE_A_LOOK in shown(rehearsed(number))
    entries = [entry for number in LESSONS for entry in rehearsed(number).served if "response" in entry]
    replies = [entry["response"] for entry in entries if entry["operation"].startswith("Converse")]
    shapes = {tuple(itertools.chain(*reply["output"]["message"]["content"])) for reply in replies}
    assert ("text", "toolUse") in shapes
    assert all(shape.count("toolUse") < 2 for shape in shapes)


@each_lesson
def test_it_starts_under_its_own_number_and_its_row_covers_what_it_called(rehearsed, number):
    run, needs = rehearsed(number), needs_of(number)
    first = next(cell.source for cell in run.notebook.cells if cell.cell_type == "code")
    assert f'foodcourt.start(lesson="{number}")' in first
    agents = {entry["request"]["agent"] for entry in run.served if entry["operation"] == "interactions.create"}
    # The lessons save agents only on Vertex.
    flavours = {"gemini" if agent == catalog.base_agent("gemini") else "vertex" for agent in agents}
    work = [call for call in run.calls if not re.match("Get(Caller|Foundation|Inference)", call["operation"])]
    assert flavours | ({"aws"} if work else set()) == set(needs.uses)
    assert needs.deploys == any(call["service"] == "cloudformation" for call in work)
    sent = json.dumps([call["asked"] for call in work])
    models = {use for use in ("converse", "classic", "embedding", "claude") if catalog.model_id(use) in sent}
    assert models == (set() if number == CALLS_NO_MODEL else set(needs.models))


def test_the_page_on_going_live_has_every_cost():
    page = (ROOT / "docs/learners/going-live.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| ([\d, ]+) \| (.*) \|$", page.partition("## Costs")[2].partition("\n## ")[0], re.MULTILINE)
    listed = {number: cost.lower() for numbers, cost in rows for number in numbers.split(", ")}
    assert listed == {number: needs_of(number).cost.lower() for number in LESSONS}


@pytest.fixture(scope="module")
def needed(rehearsed, far_emulator, tmp_path_factory):
    @cache
    def by_policy(name):
        numbers = [number for number in LESSONS if number.startswith(POLICIES[name])]
        calls = [call for number in numbers for call in rehearsed(number).calls]
        for number in numbers:
            calls += doctors_calls(number, far_emulator, tmp_path_factory.mktemp("doctor"))
        if any(needs_of(number).deploys for number in numbers):
            calls += mishaps(far_emulator, tmp_path_factory.mktemp("mishaps"))
        questions = {question for call in calls for question in permissions.of_call(call)}
        if not any("classic" in needs_of(number).models for number in numbers):
            # The mishaps make Bedrock agents. These lessons make none, though `cleanup` looks for them.
            return {each for each in questions if not re.match("bedrock:(?!ListAgents$|.*Model|.*Profile)", each[0])}
        return questions

    return by_policy


@cache
def policy(name):
    files = [name] if name == "levels-1-and-2" else [name, "deploying"]
    return {"Statement": [statement for file in files for statement in policy_file(file)["Statement"]]}


def test_every_aws_lesson_has_a_policy():
    assert sorted(path.stem for path in (DATA / "policies").iterdir()) == sorted(FILES)
    covered = [number for number in LESSONS for starts in POLICIES.values() if number.startswith(starts)]
    assert covered == [number for number in LESSONS if "aws" in needs_of(number).uses]


@each_policy
def test_a_policy_allows_all_that_its_lessons_need(needed, name):
    assert sorted(question for question in needed(name) if not permissions.allows(policy(name), *question)) == []


@each_policy
def test_a_policy_holds_no_action_or_resource_that_they_do_not_need(needed, name):
    def is_used(statement):
        return any(permissions.allows({"Statement": [statement]}, *question) for question in needed(name))

    for statement in policy(name)["Statement"]:
        for key in ("Action", "Resource"):
            assert [each for each in statement[key] if not is_used({**statement, key: [each]})] == []
        assert [action for action in statement["Action"] if "*" in action] == []


@each_policy
def test_a_policy_reaches_no_other_name_model_or_service(needed, name):
    for action, resource, keys in needed(name):
        others = {re.sub(r"fc[-_]|amazon\.", "payroll", resource), resource.replace(TAG, CLASSMATES_TAG)} - {resource}
        if action not in permissions.BEFORE_IT_HAS_A_NAME:
            assert [other for other in others if permissions.allows(policy(name), action, other, keys)] == [], action
        for key, _ in keys:
            assert not permissions.allows(policy(name), action, resource, [(key, "ec2.amazonaws.com")])


@pytest.mark.parametrize("name", FILES)
def test_a_policy_fits_in_iam(name):
    """A managed policy may have 6,144 characters, white space aside."""
    assert len(json.dumps(policy_file(name), separators=(",", ":"))) <= 6144
