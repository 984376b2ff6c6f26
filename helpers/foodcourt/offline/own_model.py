"""The learner's own model, which answers in the emulator in place of the stand-in: choosing it, and checking it."""

import ipaddress
import os
import re
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from foodcourt.i18n import tr, trn
from foodcourt.json_values import Json
from foodcourt.offline.process import LEARNER, emulator

NAME, URL, KEY = "FOODCOURT_LOCAL_MODEL", "FOODCOURT_LOCAL_MODEL_URL", "FOODCOURT_LOCAL_MODEL_KEY"
OLLAMA_PORT = 11434
# Ollama passes a model with such a name on to its own cloud: https://docs.ollama.com/cloud
OLLAMA_CLOUD_TAGS = (":cloud", "-cloud")
CHECK_SECONDS = 8


@dataclass(frozen=True)
class LocalModel:
    url: str
    name: str
    key: str = field(default="", repr=False)

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def on_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def on_ollama(self) -> bool:
        return urlsplit(self.url).port == OLLAMA_PORT

    @property
    def may_cost(self) -> bool:
        """Any server here but Ollama may be a gateway to a paid one, and hold the key itself."""
        return not (self.on_loopback and self.on_ollama) or bool(self.key) or self.name.endswith(OLLAMA_CLOUD_TAGS)

    def destination(self) -> str:
        """Where the learner's words go."""
        if not self.on_loopback:
            return tr(
                "Your prompts and tool results leave this machine. They go to {name} at {host}, which may charge you.",
                name=self.name,
                host=self.host,
            )
        if self.may_cost:
            return tr(
                "Your prompts and tool results go to a server on this machine. "
                "It may pass them on to a service that runs {name}, and charges you.",
                name=self.name,
            )
        return tr("Your prompts and tool results go to {name}, at a server on this machine.", name=self.name)

    def variables(self) -> dict[str, str]:
        """What chooses this model in a child process. The key is in the environment already."""
        return {NAME: self.name, URL: self.url}

    def route(self) -> Json:
        """Options for `requests`: this process's proxy and certificates, which the emulator does not inherit."""
        import requests

        settings = requests.Session().merge_environment_settings(self.url, {}, None, None, None)
        return {"proxies": {} if self.on_loopback else dict(settings["proxies"]), "verify": settings["verify"]}


def chosen(name: str | None = None, url: str | None = None) -> LocalModel | None:
    """An argument wins over its variable. No ValueError quotes a value, since a key may be in the wrong place."""
    name = (name or os.environ.get(NAME, "")).strip()
    url = (url or os.environ.get(URL, "")).strip()
    key = os.environ.get(KEY, "").strip()
    if not url and not name:
        return None
    if not name:
        raise ValueError(tr("A model's address needs a model's name. Add --model, or set FOODCOURT_LOCAL_MODEL."))
    model = LocalModel(_base_of(url or f"http://127.0.0.1:{OLLAMA_PORT}"), name, key)
    if not re.fullmatch("[!-~]*", key):
        raise ValueError(tr("FOODCOURT_LOCAL_MODEL_KEY holds a space or a letter that no key has. Copy it again."))
    if key and not model.on_loopback and not model.url.startswith("https:"):
        raise ValueError(
            tr("Your key would travel unencrypted. Use an https address, or unset FOODCOURT_LOCAL_MODEL_KEY.")
        )
    return model


def _base_of(url: str) -> str:
    try:
        address = urlsplit(url)
        usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        usable = False
    if not usable or "@" in address.netloc or address.query:
        raise ValueError(
            tr(
                "The model's address (--model-url or FOODCOURT_LOCAL_MODEL_URL) must look like "
                "http://127.0.0.1:11434/v1, with no password or query. A key goes in FOODCOURT_LOCAL_MODEL_KEY."
            )
        )
    path = address.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return f"{address.scheme}://{address.netloc}{path}"


def use(model: LocalModel | None, limit: int) -> None:
    """For the learner's account only: checks and scripts have accounts of their own.

    A model that may cost money gets `limit` calls in all. The emulator counts them, as it runs the hosted loops.
    """
    # Not through the environment, which the emulator's Lambdas can read.
    settings = model and {**asdict(model), "route": model.route(), "limit": limit if model.may_cost else None}
    emulator().keep_for_learner({"local_model": settings})


def paid_use() -> list[str]:
    """A line for each model that may have cost money, with the tokens that its service reported."""
    by_model = emulator().control(LEARNER, "GET")["paid_use"]
    return [
        trn(
            "{name}: {count} call, {input_tokens:,} tokens in, {output_tokens:,} out, price unknown",
            "{name}: {count} calls, {input_tokens:,} tokens in, {output_tokens:,} out, price unknown",
            use.pop("calls"),
            name=name,
            **use,
        )
        for name, use in by_model.items()
    ]


class Finding(NamedTuple):
    """One line of the doctor's report. It holds no secret."""

    level: Literal["ok", "note", "FAIL"]
    text: str
    fix: str = ""

    def __str__(self) -> str:
        line = f"  {self.level:<5}{self.text}"
        return f"{line}\n       Fix: {self.fix}" if self.fix else line


def examine(model: LocalModel) -> Finding:
    """Whether the model will answer. It asks only for lists, which cost nothing."""
    try:
        status, listing = _ask(model, f"{model.url}/models")
    except OSError as error:
        return _unreachable(model, type(error).__name__)
    set_key = tr("Set FOODCOURT_LOCAL_MODEL_KEY to a key of that service.")
    if status in (401, 403) and not model.key:
        return Finding("FAIL", tr("{host} needs a key.", host=model.host), set_key)
    # Not 403: a key may be allowed to call a model, and not to list them.
    if status == 401:
        return Finding("FAIL", tr("{host} refused your key.", host=model.host), set_key)
    try:
        served = [str(entry["id"]) for entry in listing["data"] or ()]
    except (LookupError, TypeError):
        # Not a failure: some services list nothing.
        return Finding(
            "note",
            tr("{url} gave no list of models (HTTP {status}), so it is unchecked.", url=model.url, status=status),
            tr("If calls fail, correct --model-url. It is the address that comes before /chat/completions."),
        )
    listed = not {model.name.lower(), f"{model.name.lower()}:latest"}.isdisjoint(name.lower() for name in served)
    if not listed and not (model.on_ollama and model.name.endswith(OLLAMA_CLOUD_TAGS)):
        return _not_listed(model, served)
    if model.on_ollama and _lacks_tools(model):
        fix = tr("Choose one that can, such as qwen3:8b. See https://ollama.com/search?c=tools")
        return Finding("FAIL", tr("{name} cannot call tools, and the lessons need that.", name=model.name), fix)
    return Finding("ok", tr("{name} is served at {url}.", name=model.name, url=model.url))


def _unreachable(model: LocalModel, reason: str) -> Finding:
    if not model.on_loopback:
        fix = tr("Check --model-url, your network, and HTTPS_PROXY if you need a proxy.")
    elif model.on_ollama:
        fix = tr("Install Ollama from https://ollama.com/download, and start it with `ollama serve`.")
    else:
        fix = tr("Start the server, or correct --model-url.")
    text = tr("No OpenAI-compatible server answers at {url} ({reason}).", url=model.url, reason=reason)
    return Finding("FAIL", text, fix)


def _not_listed(model: LocalModel, served: list[str]) -> Finding:
    text = tr(
        "The server does not list {name}. It lists: {names}.", name=model.name, names=", ".join(served[:10]) or "-"
    )
    if model.on_ollama:
        return Finding("FAIL", text, tr("Run `ollama pull {name}`.", name=model.name))
    # Not a failure: some servers answer to any name, and some load a model when it is first asked for.
    return Finding("note", text, tr("If calls fail, correct --model."))


def _lacks_tools(model: LocalModel) -> bool:
    """False also when this Ollama is too old to say."""
    try:
        _, shown = _ask(model, f"{model.url.removesuffix('/v1')}/api/show", {"model": model.name})
        return "tools" not in shown["capabilities"]
    except (OSError, LookupError, TypeError):
        return False


def _ask(model: LocalModel, url: str, body: Json | None = None) -> tuple[int, Any]:
    import requests

    with requests.Session() as session:
        session.trust_env = False
        response = session.request(
            "POST" if body else "GET",
            url,
            json=body,
            headers={"Authorization": f"Bearer {model.key}"} if model.key else {},
            timeout=CHECK_SECONDS,
            allow_redirects=False,
            **model.route(),
        )
    try:
        return response.status_code, response.json()
    except ValueError:
        return response.status_code, None
