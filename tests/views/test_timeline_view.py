import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from strands import Agent
from strands.hooks import BeforeToolCallEvent
from strands.session import SnapshotSessionManager
from strands.storage import InMemoryStorage

from foodcourt.cloud.scripts import call, scripted, turn
from foodcourt.grading.fixtures import agent_for
from foodcourt.kitchen import Kitchen
from foodcourt.ready_made import kitchen_tools
from foodcourt.timeline import Step, Timeline, from_agent, from_converse, from_strands
from foodcourt.timeline.steps import Kind, Loop, Party
from foodcourt.views import show
from foodcourt.views.notice import Notice
from foodcourt.views.sequence import Diagram, Region, Role
from foodcourt.views.timeline import TimelineView

HOSTILE = "<img src=x onerror=alert(1)>우동"
MESSAGES = [
    {"role": "user", "content": [{"text": HOSTILE}]},
    {"role": "assistant", "content": [{"text": "Hm."}, {"toolUse": {"name": HOSTILE, "input": {"dish": HOSTILE}}}]},
    {"role": "user", "content": [{"toolResult": {"content": [{"text": HOSTILE}], "status": "error"}}]},
    {"role": "assistant", "content": [{"text": "Sorry."}]},
]
UDON, RAMEN, SOLD_OUT = (call("place_order", dish=dish, quantity=1) for dish in ("kake", "miso", "curry udon"))


def credits(agent):
    return [
        (step.kind, step.ran_by) for step in from_strands(agent).steps if step.ran_by not in (Party.USER, Party.MODEL)
    ]


def test_every_message_goes_through_the_loop_and_the_history_grows():
    arrows = Diagram(from_converse(MESSAGES)).arrows
    assert [(arrow.source.role.name, arrow.target.role.name, arrow.history) for arrow in arrows] == [
        ("USER", "LOOP", 1),
        ("LOOP", "MODEL", 1),
        ("MODEL", "LOOP", 2),
        ("LOOP", "TOOLS", 2),
        ("TOOLS", "LOOP", 3),
        ("LOOP", "MODEL", 3),
        ("MODEL", "LOOP", 4),
        ("LOOP", "USER", 4),
    ]


@pytest.mark.parametrize(
    ("host", "region"), [(None, Region.MACHINE), ("Lambda", Region.AWS), ("AgentCore Runtime", Region.AWS)]
)
def test_a_strands_loop_and_its_tools_are_drawn_where_they_ran(host, region):
    lanes = Diagram(from_strands(MESSAGES, runs_on=host)).lanes
    assert [lane.region for lane in lanes] == [Region.MACHINE, region, region, Region.AWS]


def test_calls_of_one_reply_share_their_arrows(court):
    agent = agent_for(scripted(turn(UDON, RAMEN), turn(UDON), turn("Done.")), kitchen_tools(Kitchen()))
    agent("Lunch.")
    arrows = Diagram(from_strands(agent)).arrows
    assert [number for number, arrow in enumerate(arrows, 1) if arrow.parallel] == [3, 4, 5]
    assert arrows[-1].history == len(agent.messages)


def test_a_hook_a_pause_a_tool_and_strands_each_get_their_own_credit(court):
    def guard(event):
        if event.tool_use["input"] == RAMEN["arguments"] and not event.interrupt("ramen", reason="Dear."):
            event.cancel_tool = "No."

    agent = agent_for(scripted(turn(RAMEN, SOLD_OUT), turn(UDON), turn("Done.")), kitchen_tools(Kitchen()))
    agent.add_hook(guard, BeforeToolCallEvent)
    (waiting,) = agent("Lunch.").interrupts
    before = [("refusal", Party.FUNCTION), ("pause", Party.STRANDS)]
    assert credits(agent) == before
    agent([{"interruptResponse": {"interruptId": waiting.id, "response": False}}])
    assert credits(agent) == [*before, ("refusal", Party.HOOK), ("result", Party.FUNCTION)]
    assert Diagram(from_strands(agent)).arrows[-1].history == len(agent.messages)

    restored = agent_for(scripted(turn(call("no_such_tool")), turn("Oh.")), kitchen_tools(Kitchen()))
    restored.messages = list(agent.messages)
    restored("More.")
    assert credits(restored)[-1] == ("refusal", Party.STRANDS)


@pytest.mark.parametrize(("refusal", "party"), [(True, Party.HOOK), ("No ramen.", Party.HOOK_OR_TOOL)])
def test_in_a_restored_session_a_hooks_refusal_is_not_drawn_as_the_tools(court, refusal, party):
    def guard(event):
        event.cancel_tool = event.tool_use["input"] == RAMEN["arguments"] and refusal

    def table():
        session = SnapshotSessionManager("table", storage=storage)
        return Agent(account.strands_model(), tools=kitchen_tools(Kitchen()), session_manager=session)

    storage, account = InMemoryStorage(), scripted(turn(RAMEN, SOLD_OUT, UDON, call("no_such_tool")), turn("Done."))
    agent = table()
    agent.add_hook(guard, BeforeToolCallEvent)
    agent("Lunch.")
    for saved in (table(), agent.messages):
        assert [each for _, each in credits(saved)] == [party, Party.FUNCTION, Party.FUNCTION, Party.STRANDS]
        (drawn,) = (arrow for arrow in Diagram(from_strands(saved)).arrows if "hook" in arrow.label)
        assert drawn.source == drawn.target


@pytest.mark.parametrize(("confirmed", "answered_by"), [(True, Party.LAMBDA), (False, Party.USER)])
def test_an_action_groups_paused_call_is_drawn_once_however_often_it_is_reported(confirmed, answered_by):
    def traced(**part):
        return {"trace": {"trace": {"orchestrationTrace": part}}}

    reply = traced(modelInvocationOutput={"traceId": "random"})
    asked = traced(invocationInput={"actionGroupInvocationInput": {"actionGroupName": "udon", "function": "cook"}})
    waiting = [{"functionInvocationInput": {"actionGroup": "udon", "function": "cook"}}]
    pause = {"returnControl": {"invocationId": "random", "invocationInputs": waiting}}
    cooked = [asked, traced(observation={"actionGroupInvocationOutput": {"text": "Done."}, "traceId": "random"})]
    after = [*(cooked if confirmed else []), reply, {"chunk": {"bytes": b"Bye."}}]
    for before in ([reply, asked, pause], [pause]):
        timeline = from_agent("Cook.", before + after)
        assert [step.kind for step in timeline.steps] == ["order", "ticket", "pause", "result", "answer"]
        assert timeline.steps[3].ran_by == answered_by
        assert "random" not in TimelineView(timeline).html()


def test_a_step_opens_to_its_json_and_the_history_so_far():
    rows = BeautifulSoup(TimelineView(from_converse(MESSAGES * 2, skip=4)).html(), "html.parser").select("tbody tr")
    inside = rows[4].select_one("details pre").text
    assert "holds 7 messages:\n… → user message → 1 tool call → 1 tool result" in inside
    assert '"status": "error"' in inside


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.sampled_from(Loop),
    st.lists(st.builds(Step, st.sampled_from(Kind.__args__), st.sampled_from(Party), st.just(HOSTILE)), max_size=8),
)
def test_any_steps_fit_the_table_and_stay_text(loop, steps):
    view = TimelineView(Timeline(HOSTILE, loop, tuple(steps)))
    page = BeautifulSoup(view.html(), "html.parser")
    assert page.find("img") is None
    for row in page.select("tr"):
        assert sum(int(cell.get("colspan", 1)) for cell in row.find_all(["td", "th"])) <= len(page.select("col"))
    assert all(Role.LOOP in (arrow.source.role, arrow.target.role) for arrow in Diagram(view.timeline).arrows)


def test_text_stays_text_in_a_notice():
    page = BeautifulSoup(Notice("bad", HOSTILE, f"`{HOSTILE}`", HOSTILE, from_converse(MESSAGES)).html(), "html.parser")
    assert page.find("img") is None
    assert f'{HOSTILE}(dish="{HOSTILE}")' in page.text


def test_the_html_is_small_and_a_long_run_keeps_its_end():
    assert len(TimelineView(from_converse(MESSAGES)).html()) < 13_000
    html = TimelineView(from_converse([*MESSAGES * 200, {"role": "user", "content": [{"text": "Last."}]}])).html()
    assert "1561 steps in the middle" in html and "Last." in html
    assert len(html) < 60_000


def test_it_says_what_it_takes():
    with pytest.raises(TypeError, match="from_converse"):
        show(MESSAGES)
    with pytest.raises(ValueError, match="'Lambda' or 'AgentCore Runtime', not 'EC2'"):
        from_strands(MESSAGES, runs_on="EC2")
