"""Looks at a learner's set-up for the real clouds and a local model, and gives the fix for each fault.

Google's flavours are tried by listing agents, which calls no model.
"""

import os
import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urlsplit

import boto3
import google.auth
from botocore import exceptions
from botocore.config import Config
from google.auth.exceptions import RefreshError

from foodcourt import catalog
from foodcourt.live import choice, resources
from foodcourt.live.choice import Needs
from foodcourt.offline import own_model
from foodcourt.offline.own_model import Finding, LocalModel
from foodcourt.views.view import WithoutFrames, status

Found = TypeVar("Found")

# gcloud, or a program that fetches AWS credentials, can be slow. The SDKs give up on a metadata service sooner.
CREDENTIALS_SECONDS = 90
REQUEST_SECONDS = 8


def reason(error: BaseException) -> str:
    """An error's code, and not its text: SDKs and services quote the keys and headers that they reject."""
    if isinstance(response := getattr(error, "response", None), dict):
        return response.get("Error", {}).get("Code") or type(error).__name__
    status = getattr(error, "status_code", None)
    return f"HTTP {status}" if status else type(error).__name__


def unreachable(service: str, error: BaseException) -> Finding:
    fix = "Check your network, and HTTPS_PROXY if you need a proxy. Then try again."
    return Finding("FAIL", f"{service} gave no usable answer ({reason(error)}).", fix)


def redirected(url: str, variable: str) -> Finding:
    text = f"Requests go to {urlsplit(url).hostname}, not to the usual address."
    return Finding("note", text, f"If you did not mean that, unset {variable}.")


def within(seconds: float, work: Callable[[], Found]) -> Found:
    """Raises TimeoutError. The thread is a daemon, so that a look-up that hangs cannot keep the process alive."""
    outcome: queue.Queue[Found | Exception] = queue.Queue()

    def run() -> None:
        try:
            outcome.put(work())
        except Exception as error:
            outcome.put(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        result = outcome.get(timeout=seconds)
    except queue.Empty:
        raise TimeoutError from None
    if isinstance(result, Exception):
        raise result
    return result


TITLES = {"aws": "AWS", "vertex": "Google Cloud (Vertex)", "gemini": "Gemini API", "local": "Your own model"}


class NotReady(WithoutFrames, RuntimeError):
    """The message gives the fix for each fault."""


@dataclass(frozen=True)
class Report:
    findings: dict[str, list[Finding]]
    either_flavour: bool

    def ready(self, *, any_will_do: bool) -> bool:
        """`any_will_do` is for when nothing says which service is wanted. A local model must always work."""
        works = {service: all(each.level != "FAIL" for each in found) for service, found in self.findings.items()}
        if self.either_flavour:
            works["vertex"] = works["gemini"] = works["vertex"] or works["gemini"]
        return works.get("local", True) and (any if any_will_do else all)(works.values())

    def __str__(self) -> str:
        return "\n".join(str(line) for service, found in self.findings.items() for line in (TITLES[service], *found))


def examine(needs: Needs, local_model: LocalModel | None = None, *, call: bool = False) -> Report:
    """Nothing here is billed unless `call` is set, which sends each Bedrock model one word."""
    every = {"aws": _examine_aws(needs, call), "vertex": _examine_vertex(), "gemini": _examine_gemini()}
    pending = {service: every[service] for service in needs.uses}
    if local_model:
        pending["local"] = _examine_local(local_model)
    with status("Still checking your set-up…"), ThreadPoolExecutor() as pool:
        findings: list[list[Finding]] = list(pool.map(list, pending.values()))
    return Report(dict(zip(pending, findings, strict=True)), needs.either_flavour)


QUICK = Config(connect_timeout=3, read_timeout=REQUEST_SECONDS, retries={"total_max_attempts": 1})
AWS_SIGN_IN = "Run `aws login`, `aws configure` or `aws sso login`, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
SET_REGION = "Set AWS_DEFAULT_REGION=us-east-1, or run `aws configure`. AWS_REGION alone is not enough for boto3."
REJECTED = ("InvalidClientTokenId", "UnrecognizedClientException", "SignatureDoesNotMatch", "InvalidSignatureException")


def _examine_aws(needs: Needs, call: bool) -> Iterator[Finding]:
    try:
        session = boto3.Session()
        keys = within(CREDENTIALS_SECONDS, lambda: _keys(session))
    except Exception as error:
        yield _no_credentials(error)
        return
    api_key = bool(os.environ.get("AWS_BEARER_TOKEN_BEDROCK"))
    if not keys and not api_key:
        yield Finding("FAIL", "No AWS credentials were found.", AWS_SIGN_IN)
    elif not keys and needs.deploys:
        yield Finding("FAIL", "A Bedrock API key can call models, but this lesson also deploys.", AWS_SIGN_IN)
    if not session.region_name:
        yield Finding("FAIL", "No AWS region is set.", SET_REGION)
    elif keys or (api_key and not needs.deploys):
        try:
            yield from _ask_aws(session, needs, signed=bool(keys), call=call)
        except Exception as error:
            yield _refusal(error, session.region_name)


def _keys(session: Any) -> Any:
    credentials = session.get_credentials()
    return credentials and credentials.get_frozen_credentials()


def _no_credentials(error: Exception) -> Finding:
    match error:
        case TimeoutError():
            fix = "If your profile has a credential_process, run it by hand to see what it waits for."
            return Finding("FAIL", f"The search for AWS credentials took over {CREDENTIALS_SECONDS} s.", fix)
        case exceptions.ProfileNotFound():
            fix = "Unset AWS_PROFILE, or set it to one that `aws configure list-profiles` shows."
            return Finding("FAIL", "The AWS profile that you chose does not exist.", fix)
        case exceptions.ConfigParseError():
            return Finding("FAIL", f"{error.kwargs['path']} cannot be read.", "Mend it, and save it with no BOM.")
        case exceptions.PartialCredentialsError():
            return Finding("FAIL", "Half of an AWS key is missing.", AWS_SIGN_IN)
        case exceptions.LoginError():
            return Finding("FAIL", "Your session from `aws login` has expired, or cannot be read.", "Run `aws login`.")
        case exceptions.SSOError() | exceptions.TokenRetrievalError():
            return Finding("FAIL", "Your AWS single sign-on has expired.", "Run `aws sso login`.")
    return Finding("FAIL", f"Your AWS credentials could not be loaded ({reason(error)}).", AWS_SIGN_IN)


def _refusal(error: Exception, region: str) -> Finding:
    code = reason(error)
    if isinstance(error, exceptions.InvalidRegionError):
        return Finding("FAIL", f"{region!r} is not the name of a region.", SET_REGION)
    if code.startswith("ExpiredToken"):
        return Finding("FAIL", "Your AWS credentials have expired.", f"Get new ones. {AWS_SIGN_IN}")
    if code in REJECTED:
        fix = (
            f"Copy them again, with AWS_SESSION_TOKEN if they have one. Check your clock, and that {region} is enabled."
        )
        return Finding("FAIL", f"AWS rejected your credentials ({code}).", fix)
    return unreachable(f"AWS in {region}", error)


def _ask_aws(session: Any, needs: Needs, *, signed: bool, call: bool) -> Iterator[Finding]:
    if signed:
        account = session.client("sts", config=QUICK).get_caller_identity()["Account"]
        yield Finding("ok", f"Account {account}, region {session.region_name}.")
    else:
        yield Finding("ok", f"A Bedrock API key, region {session.region_name}. It will do for levels 1 and 2.")
    if needs.deploys and session.region_name == "us-west-1":
        text = "us-west-1 has no Bedrock agents, knowledge bases or AgentCore harnesses."
        yield Finding("FAIL", text, "Set AWS_DEFAULT_REGION to us-east-1, us-east-2 or us-west-2.")
    bedrock = session.client("bedrock", config=QUICK)
    if not bedrock.meta.endpoint_url.endswith((".amazonaws.com", ".api.aws", ".amazonaws.com.cn")):
        yield redirected(bedrock.meta.endpoint_url, "AWS_ENDPOINT_URL")
    for use in needs.models:
        model = catalog.model_id(use)  # type: ignore[arg-type]
        yield (finding := _look_up(bedrock, model))
        if call and finding.level != "FAIL" and use != "embedding":
            yield _try_call(session, model)
    if needs.runtime:
        yield from _look_up_runtimes(session)
    if "classic" in needs.models:
        yield Finding("note", "Bedrock Agents is closed to new accounts. Only a deploy shows whether yours may use it.")


def _look_up_runtimes(session: Any) -> Iterator[Finding]:
    pages = session.client("bedrock-agentcore-control", config=QUICK).get_paginator("list_agent_runtimes").paginate()
    try:
        names = list(pages.search("agentRuntimes[].agentRuntimeName"))
    except exceptions.EndpointConnectionError:
        text = f"AgentCore Runtime cannot be reached in {session.region_name}. Not every region has it."
        yield Finding("FAIL", text, "Set AWS_DEFAULT_REGION=us-east-1.")
        return
    except exceptions.ClientError as error:
        if reason(error) != "AccessDeniedException":
            raise
        fix = "data/policies/ has the policies for this lesson."
        yield Finding("note", "You are not allowed to list AgentCore runtimes, so they are unchecked.", fix)
        return
    yield Finding("ok", "AgentCore Runtime is offered here. The lesson also downloads packages for Linux Arm.")
    for name in names:
        if resources.is_mine(name.replace("_", "-")):
            fix = (
                "When you have finished with it, run `python start.py cleanup`, which also deletes its table and logs."
            )
            yield Finding("note", f"Your runtime {name} is still deployed.", fix)


def _look_up(bedrock: Any, model: str) -> Finding:
    profile, bare = catalog.split_profile(model)
    replace = "Name another model under [models] in data/models.toml."
    try:
        if profile:
            bedrock.get_inference_profile(inferenceProfileIdentifier=model)
        details = bedrock.get_foundation_model(modelIdentifier=bare)["modelDetails"]
        if details.get("modelLifecycle", {}).get("status") == "LEGACY":
            # Not a failure: an account that has used it lately still can.
            return Finding("note", f"{model} is being retired, and is closed to new users.", replace)
        access = bedrock.get_foundation_model_availability(modelId=bare)
    except exceptions.ClientError as error:
        if reason(error) in ("ResourceNotFoundException", "ValidationException"):
            text = f"{model} is not offered in {bedrock.meta.region_name}, or has been retired."
            return Finding("FAIL", text, f"Set AWS_DEFAULT_REGION=us-east-1. If that is not it: {replace}")
        if reason(error) != "AccessDeniedException":
            raise
        # Not a failure: one may be allowed to call a model, and not to read about it.
        fix = "Run `python start.py doctor aws --call`, which tries it."
        return Finding("note", f"You are not allowed to look up {model}, so it is unchecked.", fix)
    if access.get("authorizationStatus") == "NOT_AUTHORIZED":
        fix = "Open the model in the Bedrock console's catalog, which says what it needs, or ask the account's owner."
        return Finding("FAIL", f"This account has no access to {model}.", fix)
    return Finding("ok", f"{model} is active.")


def _try_call(session: Any, model: str) -> Finding:
    hello = [{"role": "user", "content": [{"text": "Hello."}]}]
    try:
        client = session.client("bedrock-runtime", config=QUICK)
        client.converse(modelId=model, messages=hello, inferenceConfig={"maxTokens": 5})
    except exceptions.ClientError as error:
        fixes = {
            "AccessDeniedException": "Allow bedrock:InvokeModel and bedrock:InvokeModelWithResponseStream on both "
            "the inference profile and its model, in every region.",
            "ThrottlingException": "Wait a minute. If it stays so, look up this model's quota in Service Quotas.",
        }
        fix = fixes.get(reason(error), "Try the model in the Bedrock console's playground, which shows the cause.")
        return Finding("FAIL", f"{model} refused a call ({reason(error)}).", fix)
    return Finding("ok", f"{model} answered a call.")


GOOGLE_SIGN_IN = "Run `gcloud auth application-default login`."
NEW_KEY = "Make a key at https://aistudio.google.com/apikey, and set GEMINI_API_KEY to it."
SET_PROJECT = "Set GOOGLE_CLOUD_PROJECT to your project's id, as `gcloud projects list` shows it."


def _examine_vertex() -> Iterator[Finding]:
    try:
        credentials, project = within(CREDENTIALS_SECONDS, lambda: google.auth.default(choice.GOOGLE_SCOPES))
    except Exception as error:
        if isinstance(error, TimeoutError):
            text = f"The search for Google Cloud credentials took over {CREDENTIALS_SECONDS} s."
            yield Finding("FAIL", text, "Run `gcloud config get project` by hand to see what it waits for.")
        elif os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"):
            text = f"The file that GOOGLE_APPLICATION_CREDENTIALS names cannot be used ({reason(error)})."
            yield Finding("FAIL", text, f"Correct the variable, or unset it. {GOOGLE_SIGN_IN}")
        else:
            yield Finding("FAIL", "No Google Cloud credentials were found.", GOOGLE_SIGN_IN)
        return
    if not (project := os.environ.get("GOOGLE_CLOUD_PROJECT") or project):
        yield Finding("FAIL", "No Google Cloud project is set.", SET_PROJECT)
        return
    yield from _redirect("GOOGLE_VERTEX_BASE_URL")
    try:
        agents = choice.google_agents(project, credentials, seconds=REQUEST_SECONDS)
        within(REQUEST_SECONDS, lambda: agents.list(page_size=1))
    except Exception as error:
        yield _vertex_refusal(error, project)
    else:
        yield Finding("ok", f"Project {project}, location global.")


def _vertex_refusal(error: Exception, project: str) -> Finding:
    status, said = getattr(error, "status_code", None), str(error)
    if status == 401 or isinstance(error, RefreshError):
        return Finding("FAIL", "Your Google Cloud credentials have expired, or were rejected.", GOOGLE_SIGN_IN)
    if status == 403 and "quota project" in said:
        fix = f"Run `gcloud auth application-default set-quota-project {project}`."
        return Finding("FAIL", "Your credentials have no quota project.", fix)
    if status == 403 and ("SERVICE_DISABLED" in said or "has not been used" in said):
        fix = f"Run `gcloud services enable aiplatform.googleapis.com --project {project}`."
        return Finding("FAIL", f"The Vertex API is not enabled in {project}.", fix)
    if status == 403 and "billing" in said.lower():
        return Finding("FAIL", f"{project} has no billing account.", "Link one under Billing in the Cloud console.")
    if status == 400 and "setup has just started" in said:
        return Finding("note", f"Google is still setting up {project} for agents.", "Wait a few minutes.")
    if status in (400, 403, 404):
        fix = f"Get the role roles/aiplatform.user there. If the project is wrong: {SET_PROJECT}"
        return Finding("FAIL", f"Vertex refused to list the agents of {project} ({reason(error)}).", fix)
    return unreachable("Vertex", error)


def _examine_gemini() -> Iterator[Finding]:
    variables = [name for name in ("GOOGLE_API_KEY", "GEMINI_API_KEY") if os.environ.get(name)]
    if not variables:
        yield Finding("FAIL", "No Gemini API key is set.", NEW_KEY)
        return
    if len(variables) > 1:
        yield Finding("note", "GOOGLE_API_KEY wins over GEMINI_API_KEY.", "Unset the one that you do not mean.")
    yield from _redirect("GOOGLE_GEMINI_BASE_URL")
    try:
        choice.google_agents(seconds=REQUEST_SECONDS).list(page_size=1)
    except Exception as error:
        status = getattr(error, "status_code", None)
        if status == 429:
            yield Finding("FAIL", "The key's quota is used up.", "Wait, or turn on billing in Google AI Studio.")
        elif status in (400, 401, 403):
            yield Finding("FAIL", f"Google refused the key in {variables[0]} ({reason(error)}).", NEW_KEY)
        else:
            yield unreachable("The Gemini API", error)
    else:
        yield Finding("ok", f"The key in {variables[0]} is accepted.")


def _redirect(variable: str) -> Iterator[Finding]:
    if url := os.environ.get(variable):
        yield redirected(url, variable)


def _examine_local(model: LocalModel) -> Iterator[Finding]:
    yield own_model.examine(model)
