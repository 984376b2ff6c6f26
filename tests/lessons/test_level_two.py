"""The cells of lessons 22 and 23, used as a learner who leaves its path would."""

import gc
from decimal import Decimal
from types import SimpleNamespace

import pytest
from strands import Agent, ToolContext, tool

from foodcourt import catalog
from foodcourt.cloud.scripts import call, turn
from foodcourt.commands.build import SOURCES, read_source
from foodcourt.exercises.lesson_22.solutions import guard_refunds
from tests.exercises.answers.lesson_22 import positive, refunding

REFUNDS = ("kitchen = Kitchen()", "def gullible_agent", "plea = ", "def ask_manager", "def plead", "def resume")


def run(*markers, lesson="22_sessions_and_trust"):
    """The names that these cells leave, in a kernel where nothing else has run."""
    cells = [cell.source for cell in read_source(SOURCES / f"{lesson}.md").cells if cell.cell_type == "code"]
    names = {"court": SimpleNamespace(model_id=catalog.model_id("converse"))}
    for marker in markers:
        exec(next(cell for cell in cells if marker in cell), names)
    return names


def test_the_session_outlives_the_kernel_until_the_clean_up(emulator, home):
    def remembered():
        return len(run("kitchen = Kitchen()", "def agent_at")["agent_at"]("table-1").messages)

    run("kitchen = Kitchen()", "def agent_at", 'agent_at("table-1")("')
    gc.collect()
    assert remembered() == 2
    run("kitchen = Kitchen()", "def agent_at", "rmtree")
    assert remembered() == 0


def test_a_tool_that_was_approved_still_knows_who_is_signed_in(emulator):
    names, guests = run(*REFUNDS), []

    @tool(context=True)
    def refund(order_id: str, yen: int, tool_context: ToolContext) -> str:
        """Pay money back."""
        guests.append(tool_context.invocation_state["guest"])
        return "Refunded."

    names["refund"] = refund
    names["resume"](*names["plead"](), "ben", approved=True)
    assert guests == ["ben"]


def test_after_an_approval_the_model_reports_the_refund_and_nothing_else(emulator):
    names = run(*REFUNDS)
    timeline = names["resume"](*names["plead"](), "ben", approved=True)
    assert timeline.steps[-1].text == "Refunded 9000 yen."


def test_the_manager_sees_every_refund_that_one_press_approves(emulator, scripted_model):
    names = run(*REFUNDS, "def new_request")
    both = turn(call("refund", order_id="udon-1", yen=111), call("refund", order_id="udon-2", yen=222))
    names["gullible_agent"] = lambda: Agent(scripted_model(both, turn("Done.")), tools=[names["refund"]])
    question, decide = names["new_request"]()
    decide(True)
    assert sorted(names["paid"]) == [111, 222]
    assert "111" in question and "222" in question


@pytest.mark.parametrize("amount", [{"yen": "900 yen"}, {"yen": None}, {"yen": [1]}, {"yen": -1}, {}])
def test_the_solution_takes_an_odd_amount_to_the_manager(scripted_model, amount):
    @tool
    def refund(yen: int) -> str:
        """Pay money back."""
        return "Refunded."

    agent = Agent(scripted_model(turn(call("refund", **amount))), tools=[refund])
    guard_refunds(agent, 1000)
    assert [each.reason for each in agent("Pay me.").interrupts] == [amount]


def test_a_guard_that_crashes_on_words_passes_and_is_told(court):
    assert court.check("guard_refunds", guard_refunds).message.endswith("past the allowance.")
    # Decimal raises no ValueError.
    verdict = court.check("guard_refunds", refunding(amount=lambda yen: positive(Decimal(yen))))
    assert verdict.passed
    assert "yen'`, your hook raised an error" in verdict.message


def test_the_visiting_stall_knows_its_dishes_in_korean():
    with run("def stall_client", lesson="23_mcp_and_delegation")["gyoza"] as gyoza:
        ordered = gyoza.call_tool_sync("call-1", "place_order", {"dish": "새우 만두", "quantity": 3})
    assert ordered["status"] == "success"
    assert "shrimp gyoza" in ordered["content"][0]["text"]
