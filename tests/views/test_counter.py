from types import SimpleNamespace

import ipywidgets
import pytest
from strands import tool
from strands.hooks import BeforeToolCallEvent

from foodcourt.grading.fixtures import agent_for, says
from foodcourt.kitchen import Kitchen
from foodcourt.ready_made import kitchen_tools
from foodcourt.timeline import from_converse
from foodcourt.views import open_counter, order_box, with_history
from foodcourt.views.conversation import Conversation
from foodcourt.views.counter import CounterView
from foodcourt.views.order_box import ORDERS
from tests.views.controls import parts, press, send


def counter(agent, kitchen=None):
    return CounterView(Conversation(agent), ORDERS, kitchen).widget()


@pytest.fixture
def kitchen():
    return Kitchen()


@pytest.fixture(params=["an agent", "a new agent each time", "a loop with a history", "a loop with none"])
def agent(request, court, account, kitchen):
    """Each way in which the lessons keep a conversation."""
    tools = kitchen_tools(kitchen)
    config = {"tools": [{"toolSpec": tool.tool_spec} for tool in tools]}

    def loop(client, messages):
        while True:
            messages.append(
                client.converse(modelId=court.model_id, messages=messages, toolConfig=config)["output"]["message"]
            )
            calls = [block["toolUse"] for block in messages[-1]["content"] if "toolUse" in block]
            if not calls:
                return messages
            results = [
                {"toolUseId": c["toolUseId"], "content": [{"json": kitchen.run(c["name"], c["input"])}]} for c in calls
            ]
            messages.append({"role": "user", "content": [{"toolResult": result} for result in results]})

    def new_agent(words, history):
        agent = agent_for(account, tools)
        agent.messages = history
        agent(words)
        return agent

    def answer_only(words, history):
        return loop(with_history(account.client(), history), [says(words)])[-1]["content"][0]["text"]

    return {
        "an agent": agent_for(account, tools),
        "a new agent each time": new_agent,
        "a loop with a history": lambda words, history: loop(account.client(), [*history, says(words)]),
        "a loop with none": answer_only,
    }[request.param]


def test_it_takes_the_answer_to_its_question_until_a_new_guest_comes(agent, kitchen):
    widget = counter(agent, kitchen)
    assert "cooked nothing" in send(widget, "Order some kake udon.")
    shown = send(widget, "Three.")
    assert "The kitchen cooked 3 × kake udon, for 1350 yen" in shown
    # The picture is of the latest message alone, and counts the earlier ones.
    assert (shown.count("Order some kake udon."), "holds 6 messages" in shown) == (1, True)
    send(widget, "Order some miso ramen.")
    assert "miso" not in press(widget, "New guest")
    send(widget, "Two.")
    assert len(kitchen.orders) == 1


def test_one_guests_pause_is_not_shown_to_the_next(court, account, kitchen):
    agent, asks = agent_for(account, kitchen_tools(kitchen)), True
    agent.add_hook(lambda event: event.interrupt("ask") if asks else None, BeforeToolCallEvent)
    conversation = Conversation(agent)
    # The same words give the same call id.
    (waiting,) = agent("Order one kake udon.").interrupts
    agent([{"interruptResponse": {"interruptId": waiting.id, "response": True}}])
    conversation.restart()
    asks = False
    kinds = [step.kind for step in conversation.say("Order one kake udon.").steps]
    assert kinds == ["order", "ticket", "result", "answer"]


def test_each_guest_has_one_session_id():
    seen = []
    widget = counter(lambda words, session_id: seen.append(session_id) or "Yes.")
    send(widget, "One"), send(widget, "Two"), press(widget, "New guest"), send(widget, "Three")
    assert seen[0] == seen[1] != seen[2]


def test_a_turn_that_fails_is_left_out_of_the_history_and_shows_what_it_cooked(kitchen):
    def fragile(words, history):
        history.append(words)
        kitchen.place_order("kake udon", int(words == "fail") + 1)
        return {"fine": str(history)}[words]

    widget = counter(fragile, kitchen)
    shown = send(widget, "fail")
    assert "KeyError" in shown and "cooked 2 × kake udon" in shown
    assert "[&#x27;fine&#x27;]" in send(widget, "fine")


def test_an_unwritten_exercise_is_named_as_one():
    def unwritten(words):
        raise NotImplementedError

    shown = send(counter(unwritten), "Hello.")
    assert "an exercise that is not written yet" in shown and "NotImplementedError" not in shown


def test_an_agent_that_is_gone_is_put_down_to_the_clean_up(account):
    def ask(words, session_id):
        ids = {"agentId": "GONE123456", "agentAliasId": "TSTALIASID", "sessionId": session_id}
        return list(account.client("bedrock-agent-runtime").invoke_agent(inputText=words, **ids)["completion"])

    shown = send(counter(ask), "Hello.")
    assert "If Clean up has run" in shown and "resourceNotFoundException" in shown
    assert "Clean up" not in send(counter(lambda words: {}[words]), "Hello.")


def test_what_a_tool_finds_gone_is_put_down_to_the_clean_up(account):
    @tool
    def search_handbook(question: str) -> str:
        """Search the handbook."""
        runtime = account.client("bedrock-agent-runtime")
        return str(runtime.retrieve(knowledgeBaseId="GONE123456", retrievalQuery={"text": question}))

    assert "If Clean up has run" in send(counter(agent_for(account, [search_handbook])), "Search the handbook for egg.")
    assert "Clean up" not in send(counter(agent_for(account, kitchen_tools())), "Order a curry udon.")


def test_it_sees_the_cooking_after_the_kitchens_cell_is_run_again(kitchen, monkeypatch):
    notebook = SimpleNamespace(user_ns={"kitchen": kitchen})
    monkeypatch.setattr("foodcourt.views.counter.notebook_shell", lambda: notebook)
    widget = counter(lambda words: str(notebook.user_ns["kitchen"].place_order(words, 1)), kitchen)
    assert send(widget, "kake").count("The kitchen cooked") == 1
    notebook.user_ns["kitchen"] = Kitchen()
    assert "cooked 1 × miso ramen" in send(widget, "miso")


def test_a_double_click_sends_once_and_a_suggestion_leaves_typed_text_alone(monkeypatch):
    heard = []
    widget = counter(lambda words: heard.append(words) or "Yes.")
    box = parts(widget, ipywidgets.Text)[0]
    box.value = "Mine."
    press(widget, ORDERS[0]), press(widget, ORDERS[0])
    assert box.value == "Mine."
    press(widget, "Send"), press(widget, "Send")
    assert heard == [ORDERS[0], "Mine."]
    monkeypatch.setattr(order_box, "DOUBLE_CLICK_SECONDS", 0)
    send(widget, "Mine.")
    assert heard[1:] == ["Mine.", "Mine."]


def test_only_the_latest_message_is_drawn_even_once_the_history_is_trimmed(account, kitchen):
    conversation = Conversation(agent_for(account, kitchen_tools(kitchen)))
    for _ in range(12):
        assert [step.kind for step in conversation.say(ORDERS[0]).steps] == ["order", "ticket", "result", "answer"]


def test_without_a_kitchen_it_shows_the_tools_results(account, kitchen):
    widget = counter(agent_for(account, kitchen_tools(kitchen)))
    assert "Result of place_order: Failed:" in send(widget, "Order a curry udon.")
    assert "No tool ran." in send(widget, "Hello!")


def test_prints_are_shown_up_to_a_limit():
    shown = send(counter(lambda words: print("<b>first", "x" * 10**6) or "Yes."), "Hi")
    assert "&lt;b&gt;first" in shown and len(shown) < 10_000


@pytest.mark.parametrize(
    "function", [lambda order: "Yes.", lambda order: [says(order)], lambda order: from_converse([says(order)]), str]
)
def test_any_function_can_be_the_agent_and_an_order_stays_text(function):
    shown = send(counter(function), "<script>우동</script>")
    assert "&lt;script&gt;우동&lt;/script&gt;" in shown
    assert "<script>" not in shown
    assert "only your latest message" in shown


def test_what_goes_wrong_is_named():
    send(counter(pytest.fail), " ")
    assert "returned None" in send(counter(lambda order: None), "Soup.")
    with pytest.raises(TypeError, match="not a type"):
        open_counter(print, kitchen=Kitchen)
