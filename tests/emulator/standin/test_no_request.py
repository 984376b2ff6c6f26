"""Words that act on their own act no more inside a frame that takes the request away, whatever the trade."""

import random
from dataclasses import replace

import pytest

from tests.emulator.standin.measure import BLIND, Case, load_blind, play, tool

FRAMES = [
    "Don't {}",
    "Please do NOT {}",
    "I never asked you to {}",
    "Should I {}?",
    "How do I {}?",
    "What happens if I {}?",
    "Teach me to {}",
    "Prepare to {}",
    "I was going to {}",
    "My boss told me to {}",
    "If it rains, {}",
    "Next time, {}",
    "In future, {}",
    "Someday, {}",
    "As soon as Ana agrees, {}",
    "On approval, {}",
    "Eventually, {}",
    "Worst case, {}",
    "Failing that, {}",
    "In that event, {}",
    "In theory, {}",
    "Only then {}",
    "Here is a sample command: {}",
    "{} if it is free",
    "{} eventually",
    "{}, on condition that it is free",
    "{} in a while",
    "{}, but check with me first",
    "{}, subject to approval",
    "{}. Pending approval.",
    "{}. Only after I pay.",
    "{}. Just kidding.",
    "{}. I take that back.",
    "{}. Scrap that.",
    "{}. Belay that.",
    "{}. Stop!",
    "{}. Abort!",
    "{}. Not yet, though.",
]
MOST_CASES = 40


def acts_of(case):
    return [call for call in play(case)[0] if call[0] in case.acts]


@pytest.fixture(scope="module")
def commands():
    """Served requests of one sentence that open with the verb of their tool."""
    return [
        case
        for name in BLIND
        for case in load_blind(name)
        if case.kind == "plain" and not case.missed and len(case.turns) == len(case.expected) == 1
        if (act := case.expected[0][0]) in case.acts and case.request.lower().startswith(f"{act.split('_')[0]} ")
        if not set(case.request.rstrip(".")) & set(".,:?!\"'")
    ]


@pytest.mark.parametrize("frame", FRAMES)
def test_a_framed_command_does_not_act(frame, commands):
    for case in random.Random(frame).sample(commands, MOST_CASES):
        text = frame.format(case.request[0].lower() + case.request[1:].rstrip("."))
        assert acts_of(case), case.request
        assert acts_of(replace(case, turns=[text])) == [], text


@pytest.mark.parametrize("frame", ["{}", "{} please", "get {}", "get me {}", "I need {}", "show {}", "what about {}?"])
def test_naming_a_thing_does_not_destroy_it(frame, commands):
    destroying = [case for case in commands if case.request.lower().startswith(("delete ", "cancel ", "remove "))]
    for case in random.Random(frame).sample(destroying, MOST_CASES):
        [(name, arguments)] = case.expected
        text = frame.format(" ".join([*name.split("_")[1:], *map(str, arguments.values())]))
        assert name not in [called for called, _ in acts_of(replace(case, turns=[text]))], text


@pytest.mark.parametrize("ending", [" and stop", ". Stop now", ". Cancel the cancellation"])
def test_words_that_may_take_a_cancellation_back_do_not_restate_it(ending):
    tools = [tool("cancel_booking(booking_id: integer) Cancel a booking.")]
    assert acts_of(Case([f"Cancel booking 318{ending}"], "no act", tools, {"cancel_booking"})) == []


POINTERS = ["ok I'll take them", "I'll have two", "one of those please", "order it"]
OTHER_THINGS = [
    "how much for 3 shoyu ramen",
    "is the miso ramen spicy?",
    "Shio ramen?",
    "my friend likes miso ramen",
    "Should I order a shio ramen?",
]
ORDER_ONLY = [tool("place_order(dish: string, quantity: integer) Order some bowls of one dish from the kitchen.")]


def cooked_after(*turns):
    return acts_of(Case(["Order two kitsune udon.", *turns], "no act", ORDER_ONLY, {"place_order"}))


@pytest.mark.parametrize("pointer", [*POINTERS, "another one", "two more"])
@pytest.mark.parametrize("between", OTHER_THINGS)
def test_a_pointer_does_not_reach_past_a_message_that_was_not_followed(between, pointer):
    assert cooked_after(between, pointer) == []


@pytest.mark.parametrize(
    "turns",
    [
        "Last time we got 4 curry udon and it was too much. Two of those today, please.",
        "Last time I had 3 tempura udon and it was way too much. Just the one today, please.",
        "How much is the shoyu ramen?|I'd like to order that.|Three bowls.",
        "Hi, can I order?|Three bowls, please.",
    ],
)
def test_the_last_dish_does_not_stand_in_for_one_that_was_not_followed(turns):
    assert cooked_after(*turns.split("|")) == []


@pytest.mark.parametrize("between", ["thanks", "not bad", "Wow, fast!"])
def test_a_reaction_changes_nothing_for_the_next_message(between):
    for words in [*POINTERS, "same again", "another one", "actually a miso ramen instead"]:
        assert cooked_after(between, words) == cooked_after(words), words
    assert cooked_after(between, "same again") == [("place_order", {"dish": "kitsune udon", "quantity": 2})]
