"""The branches of lessons 41 to 52 that Run All does not take."""

import nbformat

from foodcourt.commands.build import execute
from foodcourt.commands.teaching import exercise_of, solved
from foodcourt.paths import NOTEBOOKS

CLOSE_CLASSIC = """
from foodcourt.cloud.account import LEARNER
from foodcourt.cloud.account import Account
Account(LEARNER).configure(switches={"maintenance_mode": True})
"""
# The second large order would fail on a stack that kept its stock.
ASK_EVERY_STACK = """
del stacks["Action Group"]
for words, expected, tool in [
    ("How much are two tempura udon?", "1500", "price"),
    ("What is on the ramen menu?", "tonkotsu", "menu"),
    ("라멘 메뉴 보여 주세요", "tonkotsu", "menu"),
    *[("Order 30 miso.", "26400", "order")] * 2,
]:
    for name, stack in stacks.items():
        steps = stack(words).timeline.steps
        last_call = [step.text for step in steps if step.kind == "ticket"][-1]
        assert expected in steps[-1].text and tool in last_call, (name, words, last_call, steps[-1].text)
        assert "kitsune" not in steps[-1].text, (name, words, steps[-1].text)
len(stacks)
"""
AGENT_NEVER_COMES = """
import foodcourt.cloud.google
foodcourt.cloud.google.PATIENCE_MINUTES = 0
{}
runs["managed agent"]
"""
ORDER_AFTER_CLEAN_UP = """
from foodcourt.views.comparison import EveryStackView

box = EveryStackView(stacks, [])
text, send = box.widget().children[0].children[:2]
text.value = "Order a kake udon."
send.click()
[run.stack for run in box.runs if isinstance(run, Missing) and run.reason.startswith("If Clean up has run")]
"""


def read(name):
    return nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)


def cell_with(notebook, words):
    return next(cell for cell in notebook.cells if cell.cell_type == "code" and words in cell.source)


def shown_by(notebook, words):
    return cell_with(notebook, words).outputs[-1]["data"]["text/plain"]


def test_an_account_closed_to_agents_classic_compares_the_other_four_fairly():
    notebook = read("51_four_ways")
    cell_with(notebook, "foodcourt.start(").source += CLOSE_CLASSIC
    cell_with(
        notebook, "remove(aws, court.name(label))"
    ).source += '\naws.client("cloudformation").describe_stacks()["Stacks"]'
    cell_with(notebook, "compare_stacks(stacks").source += ASK_EVERY_STACK
    never_comes = AGENT_NEVER_COMES.format(cell_with(notebook, "def on_managed_agent").source)
    notebook.cells += map(nbformat.v4.new_code_cell, (ORDER_AFTER_CLEAN_UP, never_comes))
    notebook = execute(notebook)
    assert shown_by(notebook, "compare_stacks(stacks") == "4"
    assert shown_by(notebook, "send.click()") == "['AgentCore', 'Managed Agent']"
    assert shown_by(notebook, "PATIENCE_MINUTES").startswith("Missing(stack='Managed Agent'")
    lines = shown_by(notebook, "chart(runs)").splitlines()
    assert lines.pop(2) == "Action Group. Missing: closed to this account"
    assert len(lines) == 4 and all("Tokens read" in line for line in lines)
    assert "Missing: closed" in shown_by(notebook, "side_by_side(runs)")
    assert shown_by(notebook, "remove(aws, court.name(label))") == "[]"


def test_the_capstones_counters_serve_the_learners_own_stall():
    notebook = solved(read("52_capstone"))
    for cell in filter(exercise_of, notebook.cells):
        cell.source = cell.source[: cell.source.index("court.check(")]
    opening = cell_with(notebook, "OPEN = False")
    sign = cell_with(notebook, "sign = {")
    sign.source = sign.source.replace('["pork gyoza", "shrimp gyoza",', '["Weißwurst", "pork gyoza", "mac & cheese",')
    opening.source = opening.source.replace("OPEN = False", "OPEN = True")
    opening.source += """
from foodcourt.views.conversation import Conversation

def ask_twice(function):
    chat = Conversation(function)
    chat.say("Order some pork gyoza.")
    return chat.say("Two.").ending().text

for function in (ask_my_loop, ask_my_agent, ask_my_harness):
    assert "total 900" in ask_twice(function)
    for words, expected in [("Order 3 mac & cheese.", "total 1500"), ("Order 2 Weißwurst.", "total 800")]:
        said = Conversation(function).say(words).ending().text
        assert expected in said and said.count("order id") == 1, said
    assert "Sorry" in Conversation(function).say("Order 2 leek gyoza.").ending().text
[order["quantity"] for order in kitchen.orders]"""
    assert shown_by(execute(notebook), "OPEN = True") == "[2, 2, 3, 2, 2, 3, 2]"


def test_the_greeter_can_answer_every_question_that_it_suggests():
    notebook = solved(read("41_managed_agent"))
    for cell in filter(exercise_of, notebook.cells):
        cell.source = cell.source[: cell.source.index("court.check(")]
    cell_with(notebook, "open_counter(greet").source += "\n[greet(words).ending().text[:12] for words in questions]"
    assert shown_by(execute(notebook), "open_counter(greet") == "['Irasshaimase', 'We close at ']"


def test_a_changed_order_never_gets_the_results_of_the_one_before():
    notebook = read("42_sandbox")
    ordering, answering = cell_with(notebook, "order_board = "), cell_with(notebook, "rest = ")
    again = [ordering.source.replace("two kitsune udon", "one curry udon and 3 shio ramen"), answering.source]
    notebook.cells = [cell for cell in notebook.cells[: notebook.cells.index(answering) + 1] if not exercise_of(cell)]
    notebook.cells.append(nbformat.v4.new_code_cell("\n".join([*again, "rest[-1].output_text"])))
    said = shown_by(execute(notebook), "rest[-1]")
    assert "sold out" in said and "3 shio ramen" in said and "kitsune" not in said
