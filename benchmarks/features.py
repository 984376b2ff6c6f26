"""The commands, the views, the pytest plugin and Korean."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import ipywidgets
import nbformat
from strands import Agent

from benchmarks.measure import Row, Work, medians, run, scaled, seconds
from foodcourt import catalog, i18n
from foodcourt.cloud.account import Account
from foodcourt.commands import answers, originals
from foodcourt.commands.teaching import solved
from foodcourt.grading.fixtures import agent_for, says
from foodcourt.kitchen import Kitchen
from foodcourt.ready_made import kitchen_tools
from foodcourt.timeline import from_converse
from foodcourt.views.conversation import Conversation
from foodcourt.views.counter import CounterView
from foodcourt.views.timeline import TimelineView
from foodcourt.workbook import exercise_of

A_TEST = """
import pytest
from strands import Agent
from foodcourt.cloud.scripts import turn

@pytest.mark.parametrize("number", range({count}))
def test_it(script, number):
    script(turn("Hello."))
    assert str(Agent(model="{model}", callback_handler=None)("Hi")).strip() == "Hello."
"""
# In a shell, where a map has an output to update.
MAPS = """
import contextlib, io, statistics, timeit
from IPython import InteractiveShell
from IPython.display import display
import foodcourt
from foodcourt.exercises.lesson_00.solutions import who_did_it

InteractiveShell.instance()
court = foodcourt.start()
for maps in (10, 90):
    with contextlib.redirect_stdout(io.StringIO()):
        display(*(court.progress() for _ in range(maps)))
        times = timeit.repeat(lambda: court.check("who_did_it", who_did_it), number=1, repeat=21)
    print(statistics.median(times))
"""


def foodcourt_command(*arguments: object, **variables: str) -> float:
    return seconds(partial(run, [sys.executable, "-m", "foodcourt", *arguments], env=os.environ | variables))


def new_project() -> float:
    with tempfile.TemporaryDirectory() as folder:
        return foodcourt_command("new", Path(folder, "stall"))


def carrying_answers(times: int) -> float:
    """`init` after every lesson has changed, with every exercise answered and each lesson `times` as long."""
    with tempfile.TemporaryDirectory() as home:
        for name, file in originals.lesson_files().items():
            old = nbformat.read(file, 4)
            old.cells += [cell for cell in old.cells if not exercise_of(cell)] * (times - 1)
            old.cells.append(nbformat.v4.new_markdown_cell("Only in the old version."))
            answers.stamp(old, answers.outline_of(old))
            Path(home, name).write_text(json.dumps(solved(old)), encoding="utf-8")
        return foodcourt_command("init", FOODCOURT_HOME=home)


def plugin_tests(count: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        test = A_TEST.format(count=count, model=catalog.model_id("converse"))
        Path(folder, "test_it.py").write_text(test, encoding="utf-8")
        return seconds(partial(run, [sys.executable, "-m", "pytest"], cwd=folder))


def chat(messages: int, words: str = "How much are {} kitsune udon?") -> Work:
    """A new guest's whole visit, typed and sent as in the browser."""
    kitchen = Kitchen()
    agent: Agent = agent_for(Account.private(), kitchen_tools(kitchen))
    view = CounterView(Conversation(agent), (), kitchen)
    parts = [view.widget()]
    for part in parts:
        parts += getattr(part, "children", ())
    box = next(part for part in parts if isinstance(part, ipywidgets.Text))
    buttons = {part.description: part for part in parts if isinstance(part, ipywidgets.Button)}

    def visit() -> None:
        buttons["New guest"].click()
        for number in range(messages):
            box.value = words.format(number + 1)
            buttons["Send"].click()
            if not view.turns[-1].answer or view.turns[-1].error:
                raise RuntimeError(view.turns[-1].text)

    return visit


def picture(calls: int) -> Work:
    messages = [says("Price everything.")]
    for number in range(calls):
        use = {"toolUseId": f"call{number}", "name": "calculate_price", "input": {"dish": "udon", "quantity": number}}
        result = {"toolUseId": use["toolUseId"], "content": [{"json": {"total_yen": number * 450}}]}
        messages.append({"role": "assistant", "content": [{"toolUse": use}]})
        messages.append({"role": "user", "content": [{"toolResult": result}]})
    return lambda: TimelineView(from_converse(messages))._repr_mimebundle_()


def rows() -> Iterator[Row]:
    yield scaled("The chat, {} messages", 30, chat, runs=3)
    yield scaled("The picture, {} tool calls", 500, picture)
    many, few = medians(partial(plugin_tests, 50), partial(plugin_tests, 5), runs=1)
    yield Row("pytest, 50 tests with the plugin's `script`", many, few, "a tenth of that", "≤ 10")
    long, short = medians(partial(carrying_answers, 10), partial(carrying_answers, 1), runs=1)
    yield Row("Carrying every answer over, from lessons ten times as long", long, short, "a tenth of that", "≤ 10")
    few, many = map(float, run([sys.executable, "-c", MAPS]).split())
    yield Row("A check after 100 progress maps", many, few, "a tenth of that", "1")

    new, started = medians(new_project, partial(foodcourt_command, "--help"), runs=3)
    yield Row("`foodcourt new`", new, started, "`foodcourt --help`")
    in_each = (partial(foodcourt_command, "progress", **{i18n.VARIABLE: code}) for code in ("ko", "en"))
    korean, english = medians(*in_each, runs=3)
    yield Row("`foodcourt progress` in Korean", korean, english, "in English", "1")
    korean, english = medians(
        *(partial(seconds, each) for each in (chat(3, "유부 우동 {}그릇 얼마예요?"), chat(3))), runs=3
    )
    yield Row("The chat, 3 messages in Korean", korean, english, "in English", "1")
