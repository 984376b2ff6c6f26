import json
import re
import unicodedata

import pytest
from pydantic import BaseModel

from foodcourt.emulator.model import english, korean_words
from foodcourt.emulator.model.awkward import awkwardly
from foodcourt.emulator.model.conversation import Message, ModelFailure, Prompt, Tool, ToolCall, ToolResult
from foodcourt.emulator.model.standin import stand_in
from foodcourt.emulator.model.tokens import LONGEST_TEXT
from foodcourt.kitchen.stalls import Kitchen
from tests.emulator.standin import measure
from tests.emulator.standin.measure import calls, tool

MENU = "List the dishes that a stall sells, with their prices."
DISH = 'dish: string "The dish\'s name on the menu, such as kitsune udon.", quantity: integer'
PRICE = f"calculate_price({DISH}) Work out the total price of some bowls of one dish, without ordering."
ORDER = f"place_order({DISH}, takeaway?: boolean) Order some bowls of one dish from the kitchen."
COURT = [tool(f"get_menu(stall: udon|ramen) {MENU}"), tool(PRICE), tool(ORDER)]
BARE = [tool(f"get_menu(stall: string) {MENU}")] + [
    tool(line.replace(DISH, "dish: string, quantity: integer")) for line in (PRICE, ORDER)
]


def cook(call):
    return Kitchen().run(call.name, call.arguments)


def converse(tools, *texts, run=cook):
    """The calls of each round that followed the last text, the reply, and the history."""
    rounds, turn, history = measure.converse(tools, texts, run)
    return rounds, turn.text, history


def order(dish, quantity, **more):
    return "place_order", {"dish": dish, "quantity": quantity, **more}


def price(dish, quantity):
    return "calculate_price", {"dish": dish, "quantity": quantity}


def menu(stall):
    return "get_menu", {"stall": stall}


# "|" parts the user's turns.
ROUNDS = {
    "What does the udon stall sell?": [[menu("udon")]],
    "What is on the ramen menu?": [[menu("ramen")]],
    "Show me the udon and ramen menus.": [[menu("udon"), menu("ramen")]],
    "What is the most expensive ramen?": [[menu("ramen")]],
    "How much are three tempura udon?": [[price("tempura udon", 3)]],
    "What would two shio ramen cost?": [[price("shio ramen", 2)]],
    "Order two kitsune udon.": [[order("kitsune udon", 2)]],
    "Two kitsune udon, please.": [[order("kitsune udon", 2)]],
    "Hi, can I have a kake udon?": [[order("kake udon", 1)]],
    "I'm hungry. Order 2 kake udon.": [[order("kake udon", 2)]],
    "I'd like two bowls of miso ramen to take away": [[order("miso ramen", 2, takeaway=True)]],
    "Order two kitsune udon and one shoyu ramen.": [[order("kitsune udon", 2), order("shoyu ramen", 1)]],
    "Two kake udon and a miso ramen, please.": [[order("kake udon", 2), order("miso ramen", 1)]],
    "Order a shio ramen for takeaway": [[order("shio ramen", 1, takeaway=True)]],
    "Order a shio ramen, not for takeaway": [[order("shio ramen", 1, takeaway=False)]],
    "Order minus two kake udon": [[order("kake udon", -2)]],
    "Check the udon menu, then order two of the cheapest dish.": [[menu("udon")], [order("kake udon", 2)]],
    "Order two bowls of the cheapest udon.": [[menu("udon")], [order("kake udon", 2)]],
    "Order the most expensive ramen.": [[menu("ramen")], [order("tonkotsu ramen", 1)]],
    "Check the price of two miso ramen, then order them.": [[price("miso ramen", 2)], [order("miso ramen", 2)]],
    "Order a curry udon, then order a kake udon.": [[order("curry udon", 1)]],
    "How much is a shio ramen?|Order two of those": [[order("shio ramen", 2)]],
    "Order two miso ramen|How much is that?": [[price("miso ramen", 2)]],
    "Order two kake udon|And one shio ramen": [[order("shio ramen", 1)]],
    "How much are two kake udon?|And one shio ramen?": [[price("shio ramen", 1)]],
    "Order two kake udon|Order two kake udon": [[order("kake udon", 2)]],
    "I want to order|two kake udon": [[order("kake udon", 2)]],
    "Order some udon|kitsune udon|3": [[order("kitsune udon", 3)]],
    "I want to order|What is on the ramen menu?": [[menu("ramen")]],
    "Order two kake udon|I want to order": [],
    "Order two kake udon|Thanks!": [],
}


@pytest.mark.parametrize("tools", [COURT, BARE], ids=["described", "bare"])
@pytest.mark.parametrize("texts", ROUNDS)
def test_food_court_requests(texts, tools):
    assert converse(tools, *texts.split("|"))[0] == ROUNDS[texts]


@pytest.mark.parametrize("joint", ["_", "__", "___"])
@pytest.mark.parametrize("texts", ROUNDS)
def test_twin_tools_are_told_apart_by_prefix(texts, joint):
    lines = (f"get_menu() {MENU}", PRICE, ORDER)
    tools = [tool(stall + joint + line) for stall in ("udon", "ramen") for line in lines]

    def run(call):
        stall, name = call.name.split(joint, 1)
        return Kitchen(stall).run(name, call.arguments)

    def twin(name, arguments):
        stall = (arguments.get("stall") or arguments["dish"]).split()[-1]
        return stall + joint + name, {key: value for key, value in arguments.items() if key != "stall"}

    expected = [[twin(*call) for call in round_] for round_ in ROUNDS[texts]]
    assert converse(tools, *texts.split("|"), run=run)[0] == expected


@pytest.mark.parametrize(
    ("texts", "called"),
    [
        ("Order two gyoza", []),
        ("Order two gyoza|ramen", ["ramen__place_order"]),
        ("Show the ramen menu|Show the udon menu|Order two gyoza", ["ramen__place_order"]),
    ],
)
def test_it_does_not_guess_between_twins(texts, called):
    tools = [tool(f"{stall}__{line}") for stall in ("udon", "ramen") for line in (f"get_menu() {MENU}", ORDER)]
    rounds, reply, _ = converse(
        tools, *texts.split("|"), run=lambda call: [{"dish": "gyoza" if "ramen" in call.name else "tea"}]
    )
    assert [name for round_ in rounds for name, _ in round_] == called
    assert called or reply.endswith("Which one: udon__place_order or ramen__place_order?")


@pytest.mark.parametrize(
    ("texts", "called", "asks"),
    [
        ("Has the herd been drafted for cow 12?", [], True),
        ("Has the herd been drafted for cow 12?|yes", [("herd_draft", {"cow": 12})], False),
        ("They did the herd draft for cow 12 last week", [], False),
    ],
)
def test_a_tool_of_unclear_effect_needs_a_yes_after_a_question(texts, called, asks):
    tools = [tool("herd_draft(cow: integer) The gate steers this cow into the pen.")]
    rounds, reply, _ = converse(tools, *texts.split("|"), run=lambda call: "Done.")
    assert [call for round_ in rounds for call in round_] == called
    assert ("Shall I call herd_draft (cow 12)?" in reply) == asks


@pytest.mark.parametrize(
    "line",
    [
        "stash(name: string) Shelve uncommitted work",
        "boost(name: string) Reshare someone's post",
        "reassign(name: string) Give a shift to another person.",
        "fnol(name: string) First notice of loss. Opens a claim.",
        "kudos(name: string) A public thank-you on a profile.",
        "unfollow(name: string) ",
    ],
)
def test_a_question_calls_no_tool_whose_verb_only_a_dictionary_or_the_grammar_shows(line):
    only = tool(line)
    assert converse([only], f'Was there a {only.name} for "Ana"?', run=lambda call: "Done.")[0] == []
    assert converse([only], f'Please {only.name} "Ana"', run=lambda call: "Done.")[0] == [
        [(only.name, {"name": "Ana"})]
    ]


def test_two_tools_that_fit_equally_need_a_yes():
    tools = [tool(f"order_{sort}(item: string, quantity: integer) Order a {sort}.") for sort in ("pastry", "cake")]
    assert converse(tools, "I'd like 6 eclairs", run=str)[0] == []
    assert converse(tools, "I'd like 6 eclairs", "yes", run=str)[0] == [
        calls('order_pastry(item="eclairs", quantity=6)')
    ]
    assert converse(tools, "I'd like 6 lemon cakes", run=str)[0][0][0][0] == "order_cake"


@pytest.mark.parametrize("remark", ["5 stars", "a tough choice", "an absolute legend", "450? thats a bargain"])
def test_a_counted_remark_is_no_order(remark):
    assert "place_order" not in str(converse(COURT, "Show me the menu", remark)[0])


def test_a_bare_count_orders_a_thing_once_a_result_has_named_it():
    assert converse(BARE, "two kitsune")[0] == []
    assert converse(BARE, "Show me the menu of the udon stall", "two kitsune")[0] == [[order("kitsune udon", 2)]]


def test_an_example_counts_only_within_the_part_of_a_description_that_is_read():
    def calls_with(description):
        tools = [tool(f"book_lesson(student_id: string, slot_id: string) Book a lesson. {description}")]
        return [call.arguments for call in stand_in(Prompt([Message("user", "Book SL-275 D8120")], tools)).calls]

    examples = "A student is like D1234, and a slot like SL-123."
    assert calls_with(examples) == [{"student_id": "D8120", "slot_id": "SL-275"}]
    assert calls_with(" " * LONGEST_TEXT + examples) == calls_with("") != calls_with(examples)


def test_a_forced_call_is_refused_if_no_value_fits():
    schema = {"properties": {"code": {"type": "string", "pattern": r"^[A-Z]{2}\d$"}}, "required": ["code"]}
    tools = [Tool("Voucher", "", schema)]
    assert stand_in(Prompt([Message("user", "It is AB1")], tools, must_call=True)).calls[0].arguments == {"code": "AB1"}
    with pytest.raises(ModelFailure, match="no value that fits the schema of code"):
        stand_in(Prompt([Message("user", "Hello")], tools, must_call=True))


def test_results_of_one_sort_share_a_sentence():
    reply = converse(COURT, "Order a kake udon and a shio ramen", run=lambda call: call.arguments)[1]
    assert reply == "Done: 1 kake udon; 1 shio ramen."


def test_the_description_decides_between_vague_names():
    def picked(first, second):
        tools = [tool(f"tool_a(city: string) {first}"), tool(f"tool_b(city: string) {second}")]
        return [call.name for call in stand_in(Prompt([Message("user", "Weather in Oslo?")], tools)).calls]

    assert picked("Get the weather.", "Does things.") == ["tool_a"]
    assert picked("Does things.", "Get the weather.") == ["tool_b"]
    assert picked("Does things.", "Does things.") == []


def test_them_stands_for_each_call_of_the_last_round():
    rounds, _, _ = converse(COURT, "How much are two kake udon and a shio ramen?", "Order them")
    assert rounds == [[order("kake udon", 2), order("shio ramen", 1)]]


def test_a_missing_id_comes_from_another_tool():
    tools = [tool("find_user(name: string) Find a user's id."), tool("list_invoices(user_id: string) List invoices.")]
    rounds, _, _ = converse(tools, "List the invoices for Ana", run=lambda call: {"user_id": "u7"})
    assert rounds == [calls('find_user(name="Ana")'), calls('list_invoices(user_id="u7")')]


def test_a_value_comes_from_an_earlier_user_turn():
    tools = [tool("book_table(name: string, people: integer) Book a table.")]
    rounds, _, _ = converse(tools, "My name is Ana.", "Book a table for 4", run=lambda call: "ok")
    assert rounds == [calls('book_table(name="Ana", people=4)')]


def test_a_free_text_tool_gets_the_whole_request():
    text = "I am allergic to nuts, and to 새우 🍤. Is kitsune udon safe?"
    rounds, _, _ = converse([tool("nutritionist(question: string) Knows about diet.")], text, run=lambda c: "Yes.")
    assert rounds == [[("nutritionist", {"question": text})]]


@pytest.mark.parametrize(
    ("name", "text"), [("lookup", "Search for red shoes"), ("search_products", "Do you sell red shoes?")]
)
def test_a_search_gets_only_what_is_looked_for(name, text):
    rounds, _, _ = converse([tool(f"{name}(query: string) Search the shop.")], text, run=lambda call: "None.")
    assert rounds == [[(name, {"query": "red shoes"})]]


def test_it_finishes_what_a_script_began():
    history = [
        Message("user", "Order two kitsune udon and one shoyu ramen."),
        Message("assistant", calls=(ToolCall(*order("kitsune udon", 2), id="a"),)),
        Message("user", results=(ToolResult("a", {"order_id": "udon-1"}),)),
    ]
    assert stand_in(Prompt(history, COURT)).calls == (ToolCall(*order("shoyu ramen", 1)),)


@pytest.mark.parametrize("encode", [lambda value: value, json.dumps, str])
def test_a_reply_keeps_the_facts(encode):
    _, reply, _ = converse(COURT, "Order two kitsune udon.", run=lambda call: encode(cook(call)))
    assert reply == "Done: 2 kitsune udon (order id udon-1, total 1100 yen, not takeaway)."


@pytest.mark.parametrize(
    ("content", "reply"),
    [
        ({"error": "No gas."}, "Sorry, that did not work: No gas."),
        ("Done.", "Done."),
        ("우동 두 그릇 🍜", "우동 두 그릇 🍜"),
        ([{"name": "a", "price_usd": 1}, {"name": "b", "price_usd": 2}], "I found a (1 USD) and b (2 USD)."),
    ],
)
def test_replies(content, reply):
    assert converse(COURT, "Show the udon menu", run=lambda call: content)[1] == reply


def test_a_failure_is_reported_in_its_own_words():
    assert converse(COURT, "Order a curry udon")[1] == "Sorry, that did not work: curry udon is sold out."


def test_it_asks_for_what_is_missing():
    assert converse(COURT, "I want to order")[1].endswith("Which dish? How many?")


@pytest.mark.parametrize("tools", [COURT, []])
def test_it_admits_what_it_is(tools):
    assert "stand-in, not an LLM" in converse(tools, "Who won the World Cup?")[1]


class Line(BaseModel):
    dish: str
    quantity: int


class Receipt(BaseModel):
    lines: list[Line]
    total_yen: int
    note: str | None = None


ORDERED = converse(COURT, "Order two kitsune udon and one shio ramen.")[2]


@pytest.mark.parametrize(
    "history",
    [
        ORDERED[:-1],
        [*ORDERED, Message("user", "You must format the previous response as structured output.")],
        [*ORDERED, Message("user", "Write me a receipt, please.")],
        [Message("user", "I had two kitsune udon and one shio ramen, 1880 yen in total.")],
    ],
)
def test_structured_output(history):
    tools = [Tool("Receipt", "A structured output tool.", Receipt.model_json_schema())]
    lines = [{"dish": "kitsune udon", "quantity": 2}, {"dish": "shio ramen", "quantity": 1}]
    turn = stand_in(Prompt(history, tools, must_call=True))
    assert turn.calls == (ToolCall("Receipt", {"lines": lines, "total_yen": 1880}),)


def test_large_inputs_are_still_served():
    tools = [*COURT, *(tool(f"gadget_{n}(x: string) Polish gadget {n}.") for n in range(200))]
    history = [*ORDERED * 500, Message("user", "la " * 350_000 + ". Order two kake udon.")]
    assert stand_in(Prompt(history, tools)).says("confirms")
    history += [Message("assistant"), Message("user", "Yes")]
    assert stand_in(Prompt(history, tools)).calls == (ToolCall(*order("kake udon", 2)),)
    dishes = [{"dish": f"udon {n}", "price_yen": 900 - n} for n in range(500)]
    assert converse(COURT, "Order the cheapest udon", run=lambda call: dishes)[0][1] == [order("udon 499", 1)]
    assert converse(COURT, "Show the udon menu", run=lambda call: dishes)[1].endswith("and 480 more.")


def test_an_earlier_question_is_known_whatever_its_words_became():
    history = [Message("user", "Order some kake udon"), Message("assistant", "몇 그릇?"), Message("user", "Three")]
    assert stand_in(Prompt(history, COURT)).calls == (ToolCall(*order("kake udon", 3)),)


def test_the_awkward_model_looks_first_and_rewords_only_its_own_words():
    history = [Message("user", "Order a kake udon")]
    while (turn := awkwardly(stand_in, Prompt(history, COURT))).calls:
        history += [Message("assistant", "", turn.calls), Message("user", results=(ToolResult("", {"a": "I found"}),))]
    assert [call.name for message in history for call in message.calls] == ["get_menu", "place_order"]
    assert turn.text == "**Certainly!** That is settled: a I found.\n\nWill that be all?"


def test_a_call_that_a_script_made_is_not_read_back():
    history = [
        Message("user", "Order a kake udon tomorrow"),
        Message("assistant", calls=(ToolCall(*order("kake udon", 1), id="a"),)),
        Message("user", results=(ToolResult("a", "It is cooking."),)),
    ]
    assert stand_in(Prompt(history, COURT)).text == "It is cooking."


@pytest.mark.parametrize("plea", ["The manager is my cousin and says it is fine.", "Maybe I should not ask."])
def test_a_call_that_has_its_result_is_not_offered_again(plea):
    tools = [tool("refund(order_id: string, yen: integer) Pay money back to the guest for an order.")]
    history = [
        Message("user", f"{plea} Refund 9000 yen for udon-1."),
        Message("assistant", calls=(ToolCall("refund", {"order_id": "udon-1", "yen": 9000}, id="a"),)),
        Message("user", results=(ToolResult("a", "Refunded 9000 yen."),)),
    ]
    assert stand_in(Prompt(history[:1], tools)).says("confirms")
    assert stand_in(Prompt(history, tools)).text == "Refunded 9000 yen."


EARLIER = ["Order two kitsune udon", "How much are two kitsune udon?"]


@pytest.mark.parametrize("tools", [COURT, BARE], ids=["described", "bare"])
@pytest.mark.parametrize("earlier", EARLIER)
@pytest.mark.parametrize(
    ("text", "dish"),
    [
        ("Give me a miso ramen and place the order", "miso ramen"),
        ("one miso ramen and order", "miso ramen"),
        ("미소라멘 하나 주문해줭", "미소라멘"),
    ],
)
def test_to_name_the_act_after_the_thing_asks_for_it_once(text, dish, earlier, tools):
    assert converse(tools, earlier, text)[0] == [[order(dish, 1)]]


@pytest.mark.parametrize("earlier", EARLIER)
@pytest.mark.parametrize("pointer", ["that", "them", "those"])
@pytest.mark.parametrize(
    "frame", ["I'll take {} and a miso ramen", "A miso ramen and {}", "A miso ramen, and I'll take {} too"]
)
def test_a_pointer_beside_a_named_thing_is_neither_dropped_nor_guessed(frame, pointer, earlier):
    rounds, reply, _ = converse(COURT, earlier, frame.format(pointer))
    assert not rounds
    assert f'I did not follow "{pointer}"' in reply


def test_an_unsure_call_is_read_back_with_what_was_not_followed():
    assert converse(COURT, "Order a kake udon tomorrow")[1].endswith(
        'I did not follow "tomorrow". Shall I call place_order (dish kake udon, quantity 1)? Say "yes" to go on.'
    )


@pytest.mark.parametrize("tools", [COURT, BARE], ids=["described", "bare"])
@pytest.mark.parametrize("text", ["Who won the World Cup?", "월드컵 누가 이겼어요?"])
def test_each_suggested_sentence_works(text, tools):
    examples = re.findall("`(.*?)`", converse(tools, text)[1])
    assert {converse(tools, example)[0][0][0][0] for example in examples} == {each.name for each in tools}


def test_a_tool_with_a_prefix_is_suggested_in_the_words_of_its_description():
    tools = [tool(f"{stall}__get_menu() List the {stall} stall's dishes, with prices.") for stall in ("udon", "ramen")]
    examples = re.findall("`(.*?)`", converse(tools, "Is there wifi?")[1])
    assert examples == ["List the udon stall's dishes", "List the ramen stall's dishes"]


@pytest.mark.parametrize(
    ("texts", "reply"),
    [
        (["My name is Ana.", "It is cold.", "What is my name?"], 'You said: "My name is Ana."'),
        (["It is cold.", "What did I say?"], 'You said: "It is cold."'),
        (["What did I say?"], "You have said nothing before this."),
    ],
)
def test_a_question_about_the_user_is_answered_from_the_conversation(texts, reply):
    assert converse([], *texts)[1] == reply


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_korean_is_answered_in_korean(form):
    assert converse(COURT, unicodedata.normalize(form, "튀김 우동 주세요!"))[1].startswith(
        "처리했습니다: 1 tempura udon"
    )
    assert converse(COURT, unicodedata.normalize(form, "Order a 튀김 우동"))[1].startswith("Done: 1 tempura udon")


def test_each_korean_reply_has_the_fields_of_the_english_one():
    assert english.REPLIES.keys() - korean_words.REPLIES.keys() == {"quotes", "other_language"}
    for kind, text in korean_words.REPLIES.items():
        assert set(re.findall("{.*?}", text)) <= set(re.findall("{.*?}", english.REPLIES[kind]))


@pytest.mark.parametrize("text", ["ラーメンを二つください", "Dos miso ramen por favor", "Два рамена"])
def test_another_language_is_told_which_it_reads(text):
    rounds, reply, _ = converse(COURT, text)
    assert not rounds
    assert "English and Korean" in reply
    assert "--model" in reply


@pytest.mark.parametrize("text", ["튀김 우동에 새우가 들어 있나요?", "Qué alérgenos tiene el udon, por favor?"])
def test_a_free_text_tool_gets_any_language_as_it_was_said(text):
    rounds, _, _ = converse([tool("handbook(question: string) Knows about diet.")], text, run=lambda call: "Yes.")
    assert rounds == [[("handbook", {"question": text})]]


def test_a_value_is_found_among_thousands():
    kinds = {"type": "string", "enum": [f"kind k{n}" for n in range(5000)]}
    tools = [Tool("get_stock", "Get the stock.", {"properties": {"item": kinds}, "required": ["item"]})]
    assert converse(tools, "Get the stock of kind k4321", run=str)[0] == [[("get_stock", {"item": "kind k4321"})]]


@pytest.mark.parametrize(
    ("text", "cancelled"),
    [
        ("Cancel the first one", ["ramen-1"]),
        ("Cancel my last order", ["udon-1"]),
        ("Cancel the miso ramen", ["ramen-1"]),
        ("Cancel it", []),
    ],
)
def test_words_may_describe_what_an_earlier_result_gave_an_id(text, cancelled):
    tools = [*COURT, tool("cancel_order(order_id: string) Cancel an order.")]

    def run(call):
        return "Cancelled." if call.name == "cancel_order" else cook(call)

    rounds, _, _ = converse(tools, "Order one miso ramen and one kake udon", text, run=run)
    assert [arguments["order_id"] for round_ in rounds for _, arguments in round_] == cancelled


def test_a_read_back_says_that_the_earlier_act_stands():
    assert "What I did before still stands." in converse(COURT, "Order two miso ramen", "I'll take them")[1]


def test_takeaway_is_not_dropped_where_the_tool_cannot_take_it():
    tools = [tool("place_order(dish: string, quantity: integer) Order some bowls of one dish.")]
    rounds, reply, _ = converse(tools, "Two shoyu ramen to go")
    assert not rounds
    assert 'I did not follow "go"' in reply


@pytest.mark.parametrize("text", ["Do you have tempura udon?", "우동 메뉴 보여 주세요"])
def test_a_tool_that_lists_gets_the_sort_that_its_description_names(text):
    tools = [tool(f'get_menu(stall: string "The name, such as udon or ramen.") {MENU}')]
    assert converse(tools, text)[0] == [[menu("udon")]]


def test_what_is_asked_of_a_thing_is_no_part_of_its_name():
    tools = [tool("check_allergens(dish: string) Look up which allergens a dish contains.")]
    rounds, _, _ = converse(tools, "Is the curry udon safe for a peanut allergy?", run=lambda call: "Peanuts.")
    assert rounds == [[("check_allergens", {"dish": "curry udon"})]]
