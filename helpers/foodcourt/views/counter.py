"""The counter: a chat with an agent, which shows beside each answer what was really done."""

import contextlib
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from typing import Any

from foodcourt.i18n import tr, trn
from foodcourt.kitchen import Kitchen
from foodcourt.timeline import Timeline
from foodcourt.views.conversation import Conversation
from foodcourt.views.order_box import ORDERS, OrderBox, invitation
from foodcourt.views.sequence import Role
from foodcourt.views.timeline import COLOURS, ERROR, TimelineView, box_style, step_text
from foodcourt.views.view import LINE, SHADE, LiveView, clean_up_hint, clip, frame, notebook_shell

MAX_TURNS = 20
MAX_FACTS = 8
MAX_TEXT = 4000


def open_counter(agent: Callable[..., Any], orders: Sequence[str] = ORDERS, *, kitchen: Kitchen | None = None) -> None:
    """Chat with an agent. Nothing is sent until you press Send, or one of `orders`.

    `agent` is a Strands agent, or a function from the guest's words to a timeline, an agent, messages or an answer.
    To keep the conversation, give the function a parameter `history` (a list, which becomes the messages that it
    returns) or `session_id` (a string). Each guest gets a new one.
    With `kitchen`, the chat shows what was cooked there. Without, it shows the tools' results.
    """
    if not callable(agent):
        raise TypeError(f"open_counter() takes an agent or a function, not a {type(agent).__name__}.")
    if kitchen is not None and not isinstance(kitchen, Kitchen):
        raise TypeError(f"open_counter()'s kitchen is a Kitchen, not a {type(kitchen).__name__}.")
    CounterView(Conversation(agent), [orders] if isinstance(orders, str) else orders, kitchen).display()


class Printed(io.StringIO):
    """Keeps the start of what is written, so that an endless loop of prints cannot fill the memory."""

    def write(self, text: str) -> int:
        super().write(text[: max(0, MAX_TEXT + 1 - self.tell())])
        return len(text)

    def text(self) -> str:
        kept = self.getvalue()
        return f"{kept[:MAX_TEXT]}…" if len(kept) > MAX_TEXT else kept.strip()


@dataclass(frozen=True)
class Turn:
    words: str
    answer: str
    error: str = ""
    printed: str = ""
    # What the kitchen cooked, or what the tools returned.
    facts: Sequence[str] = ()

    # Kept, because each message draws all the earlier ones again.
    @cached_property
    def text(self) -> str:
        guest = tr("Guest: {words}", words=self.words)
        reply = (
            tr("That failed. {error}", error=self.error) if self.error else tr("Counter: {words}", words=self.answer)
        )
        return "\n".join(filter(None, [guest, self.printed, reply, *self.facts]))

    @cached_property
    def html(self) -> str:
        parts = [_bubble(tr("You"), self.words, COLOURS[Role.USER], "flex-end")]
        if self.printed:
            look = f"margin:0;padding:4px 10px;font-size:12px;white-space:pre-wrap;background:{SHADE};border-radius:7px"
            parts.append(f'<pre style="{look}">{escape(self.printed)}</pre>')
        if self.error:
            parts.append(_bubble(tr("That failed."), self.error, ERROR))
        else:
            parts.append(_bubble(tr("Model (counter)"), self.answer, COLOURS[Role.MODEL]))
        if self.facts:
            look = f"{box_style(*COLOURS[Role.TOOLS])};align-self:flex-start;padding:2px 10px;font-size:12px"
            parts.append(f'<div style="{look}">{"<br>".join(map(escape, self.facts))}</div>')
        return "".join(parts)


def _bubble(speaker: str, words: str, colours: tuple[str, str], side: str = "flex-start") -> str:
    look = f"{box_style(*colours)};align-self:{side};max-width:80%;padding:4px 10px;white-space:pre-wrap"
    return f'<div style="{look}"><small><b>{escape(speaker)}</b></small><br>{escape(clip(words, MAX_TEXT))}</div>'


def _answer_in(timeline: Timeline) -> tuple[str, str]:
    """The answer, or else the failure."""
    match timeline.ending():
        case None:
            return tr("(The run ended with no answer.)"), ""
        case step if step.kind == "pause":
            return tr("(The run is paused, and waits for your code.)"), ""
        case step:
            return (step.text, "") if step.kind == "answer" else ("", step.text)


def _cooked(orders: Sequence[Any]) -> Iterator[str]:
    if not orders:
        yield tr("The kitchen cooked nothing.")
    for order in orders:
        yield tr("The kitchen cooked {quantity} × {dish}, for {total_yen} yen ({order_id}).", **order)


def _returned(timeline: Timeline) -> Iterator[str]:
    results = [(call, result) for call, result in timeline.exchanges() if result]
    if not results:
        yield tr("No tool ran.")
    # A tool's exception reaches the history only as botocore's words.
    if any("An error occurred (ResourceNotFoundException)" in result.text for _, result in results):
        yield clean_up_hint()
    for call, result in results:
        yield tr("Result of {tool}: {result}", tool=call.tool if call else "?", result=step_text(result))


@dataclass(repr=False)
class CounterView(LiveView):
    conversation: Conversation
    orders: Sequence[str]
    kitchen: Kitchen | None = None
    turns: list[Turn] = field(default_factory=list)
    # Of the latest turn.
    picture: TimelineView | None = None

    def text(self) -> str:
        return "\n".join([*(turn.text for turn in self.turns), invitation(self.orders)])

    def html(self) -> str:
        revive = frame(f'<i style="white-space:pre-line">{escape(invitation(self.orders))}</i>')
        return (self._log() + self._steps() if self.turns else "") + revive

    def controls(self) -> list[Any]:
        import ipywidgets as widgets

        new_guest = widgets.Button(description=tr("New guest"), layout={"width": "auto", "flex": "0 0 auto"})
        new_guest.on_click(lambda _: self._new_guest())
        self._top, self._bottom = widgets.HTML(), widgets.HTML()
        return [self._top, *OrderBox(self.orders, self._send, new_guest).widgets, self._bottom]

    def draw(self) -> None:
        self._top.value, self._bottom.value = self._log(), self._steps()

    def _log(self) -> str:
        if self.conversation.remembers:
            note = tr("Type an order, or press one. The conversation goes on until you press New guest.")
        else:
            note = tr("This function has no history or session_id parameter, so it is given only your latest message.")
        turns = "".join(turn.html for turn in self.turns)
        log = f'<div role="log" style="display:flex;flex-direction:column;gap:5px"><i>{escape(note)}</i>{turns}</div>'
        # A reversed column starts out scrolled to its end.
        box = "display:flex;flex-direction:column-reverse;max-height:380px;overflow-y:auto;border-radius:10px"
        return frame(f'<div style="{box};padding:8px 10px;border:{LINE}">{log}</div>')

    def _steps(self) -> str:
        return f'<div style="margin-top:10px">{self.picture.html()}</div>' if self.picture else ""

    def _new_guest(self) -> None:
        self.conversation.restart()
        self.turns, self.picture = [], None
        self.changed()

    def _send(self, words: str) -> None:
        self.turns, self.picture = [*self.turns, Turn(words, tr("Working…"))][-MAX_TURNS:], None
        self.draw()
        books = [(kitchen.orders, len(kitchen.orders)) for kitchen in self._kitchens()]
        with contextlib.redirect_stdout(Printed()) as printed:
            error = self.attempt(lambda: self._serve(words))
        turn = self.turns[-1]
        facts = list(_cooked([order for book, before in books for order in book[before:]]) if books else turn.facts)
        if (more := len(facts) - MAX_FACTS) > 0:
            facts[MAX_FACTS:] = [trn("There is {count} more.", "There are {count} more.", more)]
        self.turns[-1] = replace(turn, error=error or turn.error, printed=printed.text(), facts=facts)
        self.changed()

    def _kitchens(self) -> set[Kitchen]:
        """Running `kitchen = Kitchen()` again moves the tools to a new one, so the notebook's own are watched too."""
        if self.kitchen is None:
            return set()
        shell = notebook_shell()
        variables = list(shell.user_ns.values()) if shell else []
        return {self.kitchen, *(value for value in variables if isinstance(value, Kitchen))}

    def _serve(self, words: str) -> None:
        outcome = self.conversation.say(words)
        if isinstance(outcome, str):
            self.turns[-1] = Turn(words, outcome)
        else:
            answer, error = _answer_in(outcome)
            self.turns[-1] = Turn(words, answer, error, facts=list(_returned(outcome)))
            self.picture = TimelineView(outcome)
