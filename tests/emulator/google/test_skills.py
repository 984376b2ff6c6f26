import pytest
from hypothesis import given
from hypothesis import strategies as st

from foodcourt.emulator.google.sandbox import Sandbox, Web
from foodcourt.emulator.model.skill_text import commands_in, fill_command, reply_in


def skill(name, description, body):
    return {f"{name}/SKILL.md": f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"}


SHELF = {
    **skill("greeting", "Greets a guest.", 'Say "Welcome."'),
    **skill("lost-property", "Use when a guest has lost or left something.", "> Try the desk."),
    **skill("parking", "주차 안내가 필요할 때 사용합니다.", "“지하 2층입니다.”라고 답하세요."),
    **skill("toilets", "トイレの場所を案内する。", "「右奥です。」と答えてください。"),
    **skill("courtesy", "Use when a guest says thank you.", "Reply with: My pleasure."),
    **skill("special", "おすすめを聞かれたら使ってください。", "次のように答える：きつねうどんです。"),
    **skill("takeaway", "Explains delivery.", "## Response\n\nWithin 2 km."),
    **skill("take-order", "Orders udon or ramen for a guest.", "Run:\n```bash\nbash order.sh <dish> <quantity>\n```"),
    "take-order/order.sh": 'echo "$2 x $1"',
}


@pytest.mark.parametrize(
    ("words", "reply"),
    [
        ("Good morning!", "Welcome."),
        ("안녕하세요", "Welcome."),
        ("Hello, I lost my umbrella.", "Try the desk."),
        ("주차는 어디에 하나요?", "지하 2층입니다."),
        ("トイレはどこですか", "右奥です。"),
        ("Thanks a lot!", "My pleasure."),
        ("おすすめは何ですか", "きつねうどんです。"),
        ("Do you deliver?", "Within 2 km."),
        ("Order two kitsune udon.", "2 x kitsune udon"),
        ("Order two kitsune udon and one shoyu ramen.", "2 x kitsune udon\n1 x shoyu ramen"),
    ],
)
def test_the_skill_that_fits_is_followed(mounted, ask, words, reply):
    interaction = ask(words, mounted(SHELF))
    assert interaction.output_text == reply
    assert [step.name for step in interaction.steps if step.type == "function_call"][:2] == ["list_dir", "view_file"]


@pytest.mark.parametrize(
    ("words", "reply"),
    [
        ("Will it rain?", "no skill's description fits"),
        ("天気を教えてください。", "only English and Korean"),
        ("날씨 알려 주세요", "맞는 설명을 가진 스킬이 없습니다"),
    ],
)
def test_it_says_when_none_fits(mounted, ask, words, reply):
    assert reply in ask(words, mounted(SHELF)).output_text


def test_it_asks_for_a_missing_value(mounted, ask):
    first = ask("Order some kitsune udon.", mounted(SHELF))
    assert "How many?" in first.output_text
    assert ask("Three.", first.environment_id, previous_interaction_id=first.id).output_text == "3 x kitsune udon"


def test_a_failed_command_is_not_followed_by_the_reply(mounted, ask):
    files = skill("greeting", "Greets.", '```sh\ncat nothing\n```\nSay "All done."')
    assert ask("Hello", mounted(files)).output_text.startswith("The command failed: cat:")
    assert "not given the code_execution" in ask("Hello", mounted(files), tools=[{"type": "url_context"}]).output_text


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_a_file_works_however_it_was_saved(mounted, ask, encoding, ending):
    [(name, text)] = skill("greeting", "Greets.", "```bash\necho a\necho b\n```\n> 어서 오세요").items()
    assert ask("Hi", mounted({name: text.replace("\n", ending).encode(encoding)})).output_text == "a\nb\n어서 오세요"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("greeting/SKILL.md", "# Greeting", "does not begin with front matter"),
        ("greeting/SKILL.md", "---\nname: greeting\n", "no closing line"),
        ("greeting/SKILL.md", "---\nname: a\ndescription: b: c\n---\n", "not valid YAML"),
        ("greeting/SKILL.md", "---\n- a\n---\n", "key: value"),
        ("greeting/SKILL.md", "---\ndescription: [a]\n---\n", "must be text"),
        ("greeting/SKILL.md", "---\nname: greeting\n---\n> 어서 오세요".encode("cp949"), "not UTF-8"),
        ("greeting/skill.md", "", "<name>/SKILL.md"),
        ("SKILL.md", "", "<name>/SKILL.md"),
    ],
)
def test_a_skill_that_is_not_loaded_is_named(account, mounted, ask, name, text, cause):
    reply = ask("Hello", mounted({name: text})).output_text
    assert name in reply
    assert cause in reply
    [entry] = [entry for entry in account.requests() if "meaning" in entry]
    assert entry["meaning"][-1]["kind"] == "skill_not_loaded"
    assert cause in entry["meaning"][-1]["problem"]


@pytest.mark.parametrize(
    "body",
    [
        *(
            f"Reply {left}It's hot{right} and stop."
            for left, right in ('""', "“”", "''", "‘’", "«»", "「」", "『』", "``")
        ),
        'When a guest says "hello", answer "It\'s hot". Never say "cold".',
        'If asked about ice, say "No".\nIf asked about soup, say "It\'s hot".',
        'Don\'t open `menu.txt` or the "staff" folder.\n\n> "It\'s hot"',
        '"안녕"이라고 하면 "It\'s hot"라고 답하세요.',
        "Reply with:\n```\nIt's hot\n```\nThen stop.",
        "Reply with: It's hot",
        "When you answer: be brief.\n\n> It's hot",
        'Respond **politely**.\nSay "It\'s hot".',
        "1. Be kind.\n2. **Answer:** It's hot\n3. Stop.",
        "Répondez :\n\nIt's hot\n\nRien de plus.",
        "About ice, say: No\nAbout soup, say: It's hot\nNever say: Cold soup",
        'Answer like this: be kind, and say "It\'s hot".',
        'Reply with: "It\'s hot" and nothing else.',
        "**Important.** Respond with **It's hot**",
        '**Say "It\'s hot"**',
        'User: "How is the soup?"\nAssistant: "It\'s hot"',
    ],
)
def test_the_reply_is_found(body):
    assert reply_in(body, "How is the soup?") == "It's hot"


def test_an_unquoted_reply_is_kept_whole():
    reply = 'Try the "volcano" ramen.\nFrom 11:30.'
    assert reply_in(f"Reply with: {reply}", "") == reply


@given(
    st.text("ab '\"$`;\\()*우", min_size=1, max_size=8),
    st.sampled_from(["<dish>", '"<dish>"', "'{{dish}}'", "{dish}"]),
)
def test_a_value_stays_text_in_a_command(value, placeholder):
    command = fill_command(f"printf %s {placeholder}", {"dish": value})
    assert Sandbox({}, 5, Web({})).run(command, "/").stdout == value


@pytest.mark.parametrize(
    ("body", "commands", "reply"),
    [
        ("Tell the guest what this prints:\n```\npython3 count.py\n```", ["python3 count.py"], ""),
        ('Run this for the "daily" report, and tell them the "total" line:\n```sh\nls\n```', ["ls"], ""),
        ("```bash\nls\n```\nIt prints, for example:\n```\n40 left\n```", ["ls"], ""),
        ("```bash\nls\n```\nSample output:\n```console\nudon 40\n```", ["ls"], ""),
        ('```bash\nls\n```\nThen say "Enjoy."', ["ls"], "Enjoy."),
    ],
)
def test_commands_samples_and_replies_are_told_apart(body, commands, reply):
    assert (commands_in(body), reply_in(body, "")) == (commands, reply)


@pytest.mark.parametrize("path", ["count.sh", "skills/stock/count.sh", ".agent/skills/stock/count.sh"])
def test_a_command_runs_where_its_path_starts(mounted, ask, path):
    files = skill("stock", "Counts the stock.", f"```bash\nbash {path}\n```") | {"stock/count.sh": "echo 40 left"}
    assert ask("Count the stock.", mounted(files)).output_text == "40 left"


@pytest.mark.parametrize("words", ["Should I order two udon?", "Do not order two udon.", "우동 두 개 취소해 주세요"])
def test_a_skill_that_acts_needs_a_request(mounted, ask, words):
    steps = ask(words, mounted(SHELF)).steps
    assert "run_command" not in [step.name for step in steps if step.type == "function_call"]


def test_a_korean_order_reaches_an_english_skill(mounted, ask):
    assert ask("튀김 우동 두 그릇 주세요", mounted(SHELF)).output_text == "2 x 튀김 우동"


def test_a_command_is_not_run_for_words_that_forbid_it(mounted, ask):
    shelf = mounted(skill("daily-sales", "Reports the day's sales.", "Run:\n```bash\necho written\n```"))
    assert ask("Report today's sales.", shelf).output_text == "written"
    assert "I changed nothing" in ask("Don't report today's sales.", shelf).output_text
