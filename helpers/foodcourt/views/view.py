"""How a view reaches a notebook or a console, and the pieces of HTML that views are made of."""

import contextlib
import re
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from typing import Any

from foodcourt.i18n import tr, trn

WIDGET = "application/vnd.jupyter.widget-view+json"
LINE = "1px solid rgba(128,128,128,0.35)"
SHADE = "rgba(128,128,128,0.12)"
CELL = f"text-align:left;vertical-align:top;padding:4px 10px;border-bottom:{LINE};max-width:none"


def _is_not_found(error: BaseException) -> bool:
    """Whether AWS or Google said so. It goes by attributes, since importing their SDKs takes long."""
    response = getattr(error, "response", None)
    code = response.get("Error", {}).get("Code") if isinstance(response, dict) else None
    return str(code).lower() == "resourcenotfoundexception" or getattr(error, "status_code", None) == 404


def clean_up_hint() -> str:
    return tr(
        "If Clean up has run, it deleted this. Select this cell, choose Run > Run All Above Selected Cell, "
        "then run this one again."
    )


def notebook_shell() -> Any:
    """IPython's shell when this process is a notebook's kernel, else None."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return shell if hasattr(shell, "kernel") else None


@contextlib.contextmanager
def status(text: str, *, after: float = 2) -> Iterator[None]:
    """Says `text` while the block runs, once `after` seconds have passed. A notebook keeps no trace of it."""
    lines = []

    def show() -> None:
        if notebook_shell():
            from IPython.display import display

            # It begins and ends empty, so that a cell's outputs do not depend on the clock.
            lines.append(display({}, raw=True, display_id=True))
            lines[0].update({"text/plain": text}, raw=True)
        else:
            print(text, file=sys.stderr, flush=True)

    timer = threading.Timer(after, show)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        for line in lines:
            line.update({}, raw=True)


class WithoutFrames(BaseException):
    """An error of which a notebook shows only the message, because our frames would bury it."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


class View(ABC):
    """Text and HTML, which need no kernel, so a saved notebook shows them in any front end."""

    @abstractmethod
    def text(self) -> str: ...

    @abstractmethod
    def html(self) -> str: ...

    def display(self) -> None:
        if notebook_shell():
            from IPython.display import display

            display(self)
        else:
            # A console that cannot show a character must not turn a verdict into a crash.
            encoding = sys.stdout.encoding or "utf-8"
            print(self.text().encode(encoding, "backslashreplace").decode(encoding))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": self.text(), "text/html": self.html()}

    def __repr__(self) -> str:
        return self.text()


class LiveView(View):
    """A view with controls that need the kernel. It is two outputs: a record of its state, and a widget.

    The record is rewritten after each change, so it is true whenever the notebook is saved. Most front ends skip a
    widget whose kernel is gone, but JupyterLab prints an error. So each output hides the other: the record hides a
    dead widget, and a live widget hides the record. An untrusted notebook shows neither styles nor widgets.
    """

    # JupyterLab's class for one output, and VS Code's.
    _OUTPUT = ":is(.jp-OutputArea-child,.output_container)"
    _LIVE = ".fc-live:not(.jupyter-widgets-disconnected)"
    _HIDE_RECORD = f"<style>{_OUTPUT}:has(.fc-record):has(+{_OUTPUT} {_LIVE}){{display:none}}</style>"
    _HIDE_WIDGET = f"<style>{_OUTPUT}:has(.fc-record)+:has(>.lm-Panel):not(:has({_LIVE})){{display:none}}</style>"
    _record: Any = None

    @abstractmethod
    def controls(self) -> list[Any]:
        """The widgets, from top to bottom."""

    @abstractmethod
    def draw(self) -> None:
        """Make the widgets show the present state."""

    def widget(self) -> Any:
        import ipywidgets

        box = ipywidgets.VBox([*self.controls(), ipywidgets.HTML(self._HIDE_RECORD, layout={"display": "none"})])
        self.draw()
        return box.add_class("fc-live")

    def changed(self) -> None:
        self.draw()
        if self._record:
            self._record.update(self)

    def attempt(self, work: Callable[[], object]) -> str:
        """Do what a click asks for, and give the error if it fails. Left alone, that would reach only a log."""
        try:
            work()
        except (Exception, KeyboardInterrupt) as error:
            if isinstance(error, NotImplementedError) and not error.args:
                return tr("This needs an exercise that is not written yet. Write it, run its cell, and try again.")
            told = clip(f"{type(error).__name__}: {error}", 2000)
            return f"{clean_up_hint()}\n{told}" if _is_not_found(error) else told
        return ""

    def display(self) -> None:
        if not notebook_shell():
            return super().display()
        from IPython.display import display

        model = {"version_major": 2, "version_minor": 0, "model_id": self.widget().model_id}
        self._record = display(self, display_id=True)
        display({"text/plain": "", WIDGET: model}, raw=True)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        html = f'<div class="fc-record">{self._HIDE_WIDGET}{self.html()}</div>'
        return {"text/plain": self.text(), "text/html": html}


def clip(text: str, limit: int) -> str:
    """Cut between words where that costs little, so that 1500 never reads as 15."""
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit // 2, limit + 1)
    kept = text[: limit if space < 0 else space]
    return trn(
        "{text} … ({count} more character)", "{text} … ({count} more characters)", len(text) - len(kept), text=kept
    )


def breakable(text: str) -> str:
    """As HTML that may wrap inside long names and paths, even where styles are stripped."""
    return "<wbr>".join(escape(piece, quote=False) for piece in re.split(r"(?<=\w[(/])|(?<=__)(?!_)", text))


def prose(text: str) -> str:
    """Plain text in which only `backticks` mean anything."""
    return re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(text))


def code(text: str) -> str:
    style = f"margin:6px 0;padding:8px;white-space:pre-wrap;background-color:{SHADE}"
    return f'<pre style="{style}">{escape(text)}</pre>'


def table(headings: Sequence[str], rows: Iterable[str]) -> str:
    head = "".join(f'<th scope="col" style="{CELL}">{escape(heading)}</th>' for heading in headings)
    style = "border-collapse:collapse;table-layout:auto;margin:6px 0;font-size:13px"
    return f'<table style="{style}"><thead><tr>{head}</tr></thead><tbody>{"".join(rows)}</tbody></table>'


def row(*cells: str, shaded: bool = False) -> str:
    """`cells` are HTML."""
    style = f"background-color:{SHADE if shaded else 'transparent'}"
    return f'<tr style="{style}">' + "".join(f'<td style="{CELL}">{cell}</td>' for cell in cells) + "</tr>"


def frame(html: str, style: str = "") -> str:
    # The classes keep MathJax from reading "$3 or $4" as a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" '
        f'style="max-width:900px;line-height:1.5;overflow-wrap:break-word;{style}">{html}</div>'
    )
