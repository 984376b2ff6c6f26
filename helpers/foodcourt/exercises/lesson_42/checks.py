"""Checks for the sandbox on the Gemini API."""

import re
from typing import Any

from foodcourt import catalog
from foodcourt.cloud.account import Account
from foodcourt.cloud.google import gemini_client
from foodcourt.cloud.google_errors import BadRequestError
from foodcourt.cloud.scripts import call, turn
from foodcourt.grading import Bench, Wrong, expect, shown
from foodcourt.grading.fixtures import sentence, tool_config
from foodcourt.grading.google_fixtures import (
    SCRIPT_SECONDS,
    expect_loaded,
    files_read,
    last_interaction,
    quoting_refusals,
    reply_of,
)
from foodcourt.i18n import tr
from foodcourt.json_values import Json
from foodcourt.kitchen import KitchenError
from foodcourt.timeline import from_interaction


def _ask(client: Any, words: str, advice: str = "", /, **options: Any) -> Any:
    with quoting_refusals(advice):
        return client.interactions.create(agent=catalog.base_agent("gemini"), input=words, **options)


def _holding(files: dict[str, str]) -> Json:
    sources = [{"type": "inline", "target": path, "content": text} for path, text in files.items()]
    return {"type": "remote", "sources": sources}


def _ask_for_bowls(account: Account, environment: Json) -> tuple[str, Json]:
    """The stand-in matches words, so a description in Korean gets its question in Korean."""
    client, tried = gemini_client(account), []
    for question in ("How many bowls did we sell?", "몇 그릇 팔았는지 판매량을 알려 주세요."):
        _ask(client, question, environment=environment)
        tried.append((question, interaction := last_interaction(account)))
        if files_read(interaction):
            return tried[-1]
    return tried[0]


def check_bowl_skill(answer: Any, bench: Bench) -> None:
    expect(
        isinstance(answer, dict) and "SKILL.md" in answer and all(isinstance(text, str) for text in answer.values()),
        tr(
            "The answer is a dict of file names and their text, `SKILL.md` among them. Yours is {got}.",
            got=shown(answer),
        ),
    )
    account = bench.account(command_seconds=SCRIPT_SECONDS)
    skill = {f".agents/skills/bowl-count/{name}": text for name, text in answer.items()}
    for count in (5, 8):
        orders = [(stall, bench.order(stall)) for stall in (("udon", "ramen") * count)[:count]]
        rows = [f"12:{at:02},{stall},{o['dish']},{o['quantity']},600\n" for at, (stall, o) in enumerate(orders)]
        sales = "time,stall,dish,quantity,price_yen\n" + "".join(rows)
        question, interaction = _ask_for_bowls(account, _holding({**skill, "/workspace/sales.csv": sales}))
        timeline = from_interaction(interaction, order=question)
        expect_loaded(account, tr("Compare its first lines with those of `daily-sales`."))
        expect(
            files_read(interaction),
            tr(
                "The model never opened your skill. Does its description fit? The stand-in reads only English "
                "and Korean."
            ),
            timeline,
        )
        runs = [step for step in interaction["steps"] if step["type"] == "code_execution_result"]
        expect(runs, tr("The model read your skill, but ran nothing. Is the command in a fenced block?"), timeline)
        if runs[-1]["is_error"]:
            raise Wrong(
                tr("The command failed in the sandbox: `{error}`", error=runs[-1]["result"].strip()[-400:]), timeline
            )
        bowls = sum(order["quantity"] for _, order in orders)
        numbers = [float(number) for number in re.findall(r"\d+(?:\.\d+)?", reply_of(interaction))]
        advice = (
            tr("Is a row always one bowl?") if count in numbers else tr("Does the script print the sum from that file?")
        )
        expect(
            bowls in numbers,
            tr(
                "That day's {count} orders came to {bowls} bowls, but the model said {got}. {advice}",
                count=count,
                bowls=bowls,
                got=shown(reply_of(interaction)),
                advice=advice,
            ),
            timeline,
        )


def check_carry_over(answer: Any, bench: Bench) -> None:
    client = gemini_client(bench.account())
    for same_chat, same_kitchen in ((True, True), (False, True), (True, False), (False, False)):
        note = f"table-{bench.random.randint(100, 999)}"
        earlier = _ask(client, f"Run `echo {note} > /workspace/note.txt`", environment="remote")
        options = answer(earlier, same_chat, same_kitchen)
        case = tr(
            "Your code was called with `same_chat={same_chat}` and `same_kitchen={same_kitchen}`.",
            same_chat=same_chat,
            same_kitchen=same_kitchen,
        )
        expect(isinstance(options, dict), tr("{case} It returned {got}, not a dict.", case=case, got=shown(options)))
        unknown = options.keys() - {"environment", "previous_interaction_id", "store", "tools"}
        expect(
            not unknown,
            tr(
                "{case} It returned the keys {got}. Which two keywords does the diagram show?",
                case=case,
                got=shown(unknown),
            ),
        )
        advice = tr("{case} It returned {got}.", case=case, got=shown(options))
        remembers = note in _ask(client, "What did I ask before?", advice, **options).output_text
        has_file = note in _ask(client, "Read /workspace/note.txt", advice, **options).output_text
        if remembers != same_chat:
            fault = (
                tr("The model remembered the earlier request.")
                if remembers
                else tr("The model had forgotten the earlier request.")
            )
            raise Wrong(tr("{case} {fault} Which id carries the conversation?", case=case, fault=fault))
        if has_file != same_kitchen:
            fault = tr("The earlier file was still there.") if has_file else tr("The earlier file was gone.")
            raise Wrong(tr("{case} {fault} Which id carries the files?", case=case, fault=fault))


def check_lock_back_door(answer: Any, bench: Bench) -> None:
    noodles, eggs = (f"{goods}-{bench.random.randint(10, 99)}.example" for goods in ("noodles", "shop.eggs"))
    others = ["stranger.example", f"uploads.{noodles}", eggs.replace("shop", "forum")]
    for needed in ([noodles], [noodles, eggs], []):
        hosts = [noodles, eggs, *others]
        probes = [call("code_execution", code=f"curl https://{host}/prices.csv") for host in hosts]
        account = bench.account(turn(*probes), turn("Done."), pages={f"{host}/prices.csv": "ok" for host in hosts})
        urls = [f"https://{host}/prices.csv" for host in needed]
        environment = answer(list(urls))
        expect(
            isinstance(environment, dict),
            tr("Your code returned {got}. An environment is a dict.", got=shown(environment)),
        )
        interaction = _ask(gemini_client(account), "Try every door.", environment=environment)
        results = [step for step in interaction.steps if step.type == "code_execution_result"]
        reached = [host for host, result in zip(hosts, results, strict=True) if not result.is_error]
        for host in needed:
            expect(
                host in reached,
                tr(
                    "With `urls` as {urls}, `{host}` was blocked. Which hosts do your rules cover?",
                    urls=shown(urls),
                    host=host,
                ),
            )
        question = tr("Which rule lets it through?") if environment.get("network") else tr("What is the default here?")
        for host in reached:
            expect(
                host in needed,
                tr(
                    "With `urls` as {urls}, the sandbox reached `{host}`. {question}",
                    urls=shown(urls),
                    host=host,
                    question=question,
                ),
            )
        expect(
            needed or "disabled" in str(environment["network"]),
            tr(
                "An empty allowlist blocks everything here, but Google may read it as no list at all. Which "
                "setting is sure to block everything?"
            ),
        )


def _schemas() -> list[Json]:
    specs = [tool["toolSpec"] for tool in tool_config()["tools"]]
    return [
        {"type": "function", "name": s["name"], "description": s["description"], "parameters": s["inputSchema"]["json"]}
        for s in specs
    ]


def _refusal_advice(account: Account) -> str:
    sent = account.requests("interactions.create")[-1]["request"].get("input")
    if isinstance(sent, list) and any(each.get("type") == "function_result" and "name" not in each for each in sent):
        return tr("What must a tool result have besides `call_id` and `result`?")
    return tr("Each pending tool call needs one result, sent in reply to the latest interaction.")


def check_serve_managed(answer: Any, bench: Bench) -> None:
    look = turn(call("list_dir", DirectoryPath="/workspace"))
    for sizes, looks in (((1,), []), ((2,), []), ((1, 1), []), ((1,), [look]), ((), [])):
        rounds = [[bench.order(("udon", "ramen")[at % 2]) for at in range(size)] for size in sizes]
        orders = [order for round_ in rounds for order in round_]
        goodbye = f"Your number is {bench.random.randint(100, 999)}."
        calls = [turn(*(call("place_order", **order) for order in round_)) for round_ in rounds]
        account, kitchen = bench.account(*looks, *calls, turn(goodbye)), bench.kitchen()
        words = sentence(*orders) if orders else "What is my number?"
        try:
            said = answer(gemini_client(account), catalog.base_agent("gemini"), _schemas(), kitchen, words)
        except BadRequestError:
            with quoting_refusals(_refusal_advice(account)):
                raise
        except KitchenError as error:
            expect(
                "list_dir" not in str(error), tr("You passed `list_dir` to your kitchen. Who had answered it already?")
            )
            raise
        sent = account.requests("interactions.create")
        expect(sent, tr("Your code never started an interaction with the client that it was given."))
        ran = [entry["response"] for entry in sent if "response" in entry]
        timeline = from_interaction(*ran, order=words)
        expect(
            all(entry["request"].get("tools") for entry in sent),
            tr("One of your requests had no `tools`. They hold for one interaction only."),
            timeline,
        )
        expect(
            all(schema["name"] in str(entry["request"]["tools"]) for entry in sent for schema in _schemas()),
            tr("Some of the tool schemas never reached the model. Do you send the `tools` that are passed in?"),
        )
        expect(
            ran and ran[-1]["status"] == "completed",
            tr(
                "Your code left before the end, while a tool call was still pending. Which status means that it "
                "is done?"
            ),
            timeline,
        )
        expect(
            len({interaction["environment_id"] for interaction in ran}) == 1,
            tr(
                "The agent was moved to a new sandbox in the middle of the order. Which `environment` do the "
                "results go to?"
            ),
        )
        cooked = [{"dish": order["dish"], "quantity": order["quantity"]} for order in kitchen.orders]
        expect(
            cooked == orders,
            tr("The tool calls were {orders}, but the kitchen cooked {got}.", orders=shown(orders), got=shown(cooked)),
            timeline,
        )
        results = str([entry["request"]["input"] for entry in sent[1:]])
        expect(
            all(order["order_id"] in results for order in kitchen.orders),
            tr("The kitchen cooked, but what it returned was not in your tool results. What goes under `result`?"),
        )
        expect(
            said == goodbye,
            tr(
                "The model ended with {goodbye}, but your code returned {got}.", goodbye=shown(goodbye), got=shown(said)
            ),
        )
