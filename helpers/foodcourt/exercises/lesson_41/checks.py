"""Checks for the managed agent on Vertex."""

import re
from copy import deepcopy
from typing import Any

from foodcourt import catalog
from foodcourt.cloud.account import Account
from foodcourt.cloud.google import vertex_client
from foodcourt.cloud.scripts import call, outage, turn
from foodcourt.grading import Bench, Wrong, expect, shown
from foodcourt.grading.google_fixtures import (
    ask_vertex,
    expect_loaded,
    files_read,
    last_interaction,
    reply_of,
    try_skills,
    upload,
)
from foodcourt.i18n import tr, trn
from foodcourt.json_values import Json
from foodcourt.paths import DATA
from foodcourt.timeline import from_interaction

# The stand-in matches words, so a description in Korean gets its question in Korean.
CLOSING_QUESTIONS = {
    "When do you close?": "언제 문을 닫나요?",
    "What are your opening hours?": "영업 시간이 몇 시까지인가요?",
}


def _opened_closing_time(interaction: Json) -> bool:
    return any("closing-time" in path for path in files_read(interaction))


def check_closing_skill(answer: Any, bench: Bench) -> None:
    expect(isinstance(answer, str), tr("The answer is the file's text, in quotes. Yours is {got}.", got=shown(answer)))
    account = bench.account()
    greeting = (DATA / "skills" / "greeting" / "SKILL.md").read_text(encoding="utf-8-sig")
    environment = upload(account, "skills", {"closing-time/SKILL.md": answer, "greeting/SKILL.md": greeting})
    for question, in_korean in CLOSING_QUESTIONS.items():
        interaction = try_skills(account, question, environment)
        if not _opened_closing_time(interaction) and _opened_closing_time(
            again := try_skills(account, in_korean, environment)
        ):
            question, interaction = in_korean, again
        timeline = from_interaction(interaction, order=question)
        expect_loaded(account, tr("Compare its first lines with the greeting's."))
        expect(
            _opened_closing_time(interaction),
            tr(
                "A guest asked “{question}” and the model never opened your skill. What does it see before "
                "opening one? The stand-in reads only English and Korean.",
                question=question,
            ),
            timeline,
        )
        expect(
            "we close at nine" in reply_of(interaction).lower(),
            tr(
                "The model read your skill, then said {got}. Is the reply quoted in the body?",
                got=shown(reply_of(interaction)),
            ),
            timeline,
        )
    interaction = try_skills(account, "Hello!", environment)
    expect(
        not _opened_closing_time(interaction),
        tr(
            "A guest said hello, and the model chose your skill over the greeting. Does its description claim too much?"
        ),
        from_interaction(interaction, order="Hello!"),
    )
    # The emulator loads a skill whatever its name, but the format is strict and other hosts may be.
    expect(
        re.search(r"""^\s*name:\s*["']?closing-time["']?\s*(#.*)?$""", answer, re.M),
        tr("It works here, but the format wants a `name` that is the same as the folder's. What is the folder called?"),
    )


def check_mount_skill(answer: Any, bench: Bench) -> None:
    for bucket, folder in (("udon-stall", "skills/greeting"), ("ramen-stall", "counter/spring/welcome")):
        account, url = bench.account(), f"gs://{bucket}/{folder}"
        words = f"Welcome, guest number {bench.random.randint(100, 999)}."
        name = folder.rpartition("/")[2]
        skill = f'---\nname: {name}\ndescription: Greets a guest.\n---\nSay "{words}"'
        upload(account, bucket, {f"{folder}/SKILL.md": skill})
        environment = answer(url)
        expect(
            isinstance(environment, dict),
            tr("Your code returned {got}. An environment is a dict.", got=shown(environment)),
        )
        ask_vertex(account, "Hello!", environment)
        interaction = last_interaction(account)
        if errors := interaction.get("errors"):
            raise Wrong(tr("For `{url}`, the sandbox did not start: `{error}`", url=url, error=errors[0]["message"]))
        expect_loaded(
            account, tr("The source folder was `{url}`. Where did the file land, and where should it?", url=url)
        )
        expect(
            reply_of(interaction) == words,
            tr(
                "The skill is in `{url}`, but nothing of it reached the sandbox. What does your source point at?",
                url=url,
            ),
            from_interaction(interaction, order="Hello!"),
        )
        expect(
            any(path.endswith(f"/{name}/SKILL.md") for path in files_read(interaction)),
            tr(
                "It works here, but the skill `{name}` landed in a folder of another name, and the format wants "
                "the two to match. Where can your code find the name?",
                name=name,
            ),
        )


def _wait(answer: Any, account: Account, agent_id: str, tries: int) -> tuple[Any, int]:
    """What the answer returned or raised, and how often it paused."""
    # Late, because the lesson's first check comes before its first use of the SDK.
    from pydantic import ValidationError

    from foodcourt.cloud.google_errors import APIStatusError

    pauses = 0

    def pause() -> None:
        nonlocal pauses
        pauses += 1
        if pauses > tries + 1:
            looks = account.requests("agents.get", "agents.list")
            expect(
                looks, tr("Your code kept pausing, yet never asked Google for the agent. Which id does it look for?")
            )
            expect_no_denial(looks)
            raise Wrong(
                tr(
                    "With `tries={tries}`, your code was still waiting after {pauses} pauses. When does it stop?",
                    tries=tries,
                    pauses=pauses,
                )
            )

    def expect_no_denial(looks: list[Json]) -> None:
        expect(
            sum(look.get("error", {}).get("code") == 403 for look in looks) < 2,
            tr("Google answered 403, permission denied, and your code went on waiting. Which errors does it catch?"),
        )

    settings = {"id": agent_id, "base_agent": catalog.base_agent("vertex")}
    try:
        ended = answer(vertex_client(account), settings, tries, pause)
    except Exception as error:
        expect(not isinstance(error, ValidationError), tr("The SDK would not send your request. Is the id `None`?"))
        if not isinstance(error, TimeoutError | APIStatusError):
            raise
        ended = error
    sent = account.requests("agents.create", "agents.get", "agents.list")
    looks = [entry for entry in sent if entry["operation"] != "agents.create"]
    expect(len(sent) > len(looks), tr("Your code never created the agent."))
    expect(
        looks,
        tr("Your code never asked Google for the agent. `create` gives only a receipt: which id do you look for?"),
    )
    expect_no_denial(looks)
    return ended, pauses


def check_create_and_wait(answer: Any, bench: Bench) -> None:
    for polls, tries in ((1, 5), (3, 4)):
        agent_id = f"stall-{bench.random.randint(100, 999)}"
        ended, pauses = _wait(answer, bench.account(agent_polls=polls), agent_id, tries)
        expect(
            getattr(ended, "id", None) == agent_id,
            tr(
                "With `tries={tries}`, the agent was there on look number {look}. Your code ended with {got}, "
                "not the agent.",
                tries=tries,
                look=polls + 1,
                got=shown(ended),
            ),
        )
        expect(
            pauses >= polls,
            trn(
                "Your code paused {count} time in {looks} looks. Does it pause between all its looks?",
                "Your code paused {count} times in {looks} looks. Does it pause between all its looks?",
                pauses,
                looks=polls + 1,
            ),
        )
    ended, _ = _wait(answer, (slow := bench.account(agent_polls=10**6)), "slow-stall", 3)
    expect(
        isinstance(ended, TimeoutError),
        tr(
            "The agent never became ready, and your code ended with {got}. How should the caller find out?",
            got=shown(ended),
        ),
    )
    looks = len(slow.requests("agents.get", "agents.list"))
    expect(
        looks <= 3, tr("With `tries=3`, your code looked {count} times. Where does its counting start?", count=looks)
    )
    ended, _ = _wait(answer, bench.account(denied=["agents.get", "agents.list"]), "locked-stall", 3)
    expect(
        getattr(ended, "status_code", None) == 403,
        tr(
            "Google answered 403, permission denied, but your code ended with {got}. Who should see that 403?",
            got=shown(ended),
        ),
    )


def check_read_stream(answer: Any, bench: Bench) -> None:
    look, run = call("list_dir", DirectoryPath="."), call("run_command", CommandLine="echo 40")

    def ready() -> str:
        order = bench.order()
        return f"Thank you for waiting. Your {order['quantity']} bowls of {order['dish']} are at the hatch on the left."

    def stream(*script: Json) -> list[Any]:
        return ask_vertex(bench.account(*script), "Is my order ready?", "remote")

    for remark, calls in (("", [look]), ("Let me look. ", [run, look, run]), ("", [])):
        text, names = ready(), [each["name"] for each in calls]
        events = stream(*[turn(remark, each) for each in calls], turn(text))
        timeline = from_interaction(events)
        try:
            found = answer(deepcopy(events))
        except RuntimeError as error:
            if isinstance(error, NotImplementedError):
                raise
            raise Wrong(tr("This stream completed, yet your code raised {got}.", got=shown(error)), timeline) from None
        expect(
            isinstance(found, tuple | list) and len(found) == 2,
            tr("Your code returned {got}, not a pair of the names and the text.", got=shown(found)),
        )
        expect(
            found[0] == names,
            tr(
                "The tools called were {names}, but your code found {got}. Which steps are tool calls?",
                names=shown(names),
                got=shown(found[0]),
            ),
            timeline,
        )
        expect(
            not (remark and remark.strip() in str(found[1])),
            tr("Your text includes what the model said before its tool calls. Which step is the answer?"),
            timeline,
        )
        expect(
            found[1] == text,
            tr("Your text was {got}. Did you join all the pieces of the answer?", got=shown(found[1])),
            timeline,
        )
    for ending, situation in (
        (outage(), tr("The stream ended with an `error` event.")),
        (
            turn(ready(), breaks=True),
            tr("The stream stopped half-way, with no `interaction.completed` and no `error`."),
        ),
        (
            turn(ready(), stop_reason="max_tokens"),
            tr("The stream ended with `interaction.completed`, but as `incomplete`."),
        ),
    ):
        events = stream(turn(look), ending)
        try:
            ended = tr("Your code returned {got}. What should it raise?", got=shown(answer(deepcopy(events))))
        except RuntimeError:
            continue
        except (AttributeError, UnboundLocalError, StopIteration, IndexError) as error:
            ended = tr("Your code failed with {got}. What should it raise?", got=shown(error))
        raise Wrong(f"{situation} {ended}", from_interaction(events))
