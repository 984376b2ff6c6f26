"""One lesson through `foodcourt live`, where the "real" cloud is a second emulator at its most awkward."""

import contextlib
import io
import json
import os
from dataclasses import dataclass
from unittest.mock import patch

import boto3
import botocore.handlers
import nbformat
import pytest

import foodcourt
from foodcourt.cloud.logs import lambda_log
from foodcourt.cloud.stacks import AgentsClosed, StackFailed, deploy, load_template
from foodcourt.commands.cli import main
from foodcourt.live.choice import SERVICES, needs_of
from foodcourt.live.resources import AGENTCORE_LOGS, tag_file
from foodcourt.live.run import results_folder
from foodcourt.ready_made import OBLIGING_CODE, action_group_stack
from tests.real_mode import permissions, spy
from tests.real_mode.far import far_account

POLLS = 3
MODEL_CALLS = ("Converse", "ConverseStream", "InvokeAgent", "InvokeHarness", "interactions.create")
AWKWARD = {
    **dict.fromkeys(("stack_polls", "agent_polls", "ingestion_polls", "interaction_polls", "setup_polls"), POLLS),
    "stale_stack_reads": 1,
    "failed_deletes": ["AWS::BedrockAgentCore::Gateway"],
    "ingestion_seconds": 3600,
    "throttled": MODEL_CALLS,
    "awkward_model": True,
    "repeats_text": True,
}
# More kinds than `cleanup` looks for. Each is a service, a listing and the path to its names.
LISTINGS = (
    ("cloudformation", "describe_stacks", "Stacks[].StackName"),
    ("s3", "list_buckets", "Buckets[].Name"),
    ("iam", "list_roles", "Roles[].RoleName"),
    ("lambda", "list_functions", "Functions[].FunctionName"),
    ("dynamodb", "list_tables", "TableNames"),
    ("bedrock-agentcore-control", "list_agent_runtimes", "agentRuntimes[].agentRuntimeName"),
    ("logs", "describe_log_groups", "logGroups[].logGroupName"),
    ("bedrock-agent", "list_agents", "agentSummaries[].agentName"),
    ("bedrock-agent", "list_knowledge_bases", "knowledgeBaseSummaries[].name"),
    ("bedrock-agentcore-control", "list_gateways", "items[].name"),
    ("bedrock-agentcore-control", "list_harnesses", "harnesses[].harnessName"),
)


@dataclass(frozen=True)
class Rehearsal:
    status: int
    said: str
    notebook: object
    # What boto3 sent and got, in the kernel and in the command.
    calls: list
    # The emulator's log, which has Bedrock's and Google's requests, and each try of them.
    served: list
    left: list

    def asked(self, *operations):
        return [call["asked"] for call in self.calls if call["operation"] in operations]


@contextlib.contextmanager
def watched(account, folder):
    """Gives the list that will hold the AWS calls of this process and its kernels."""
    startup, log, calls = folder / "ipython/profile_default/startup", folder / "calls.jsonl", []
    startup.mkdir(parents=True)
    (startup / "spy.py").write_text(f"__import__('runpy').run_path({spy.__file__!r}, run_name='__main__')", "utf-8")
    log.touch()
    variables = {"IPYTHONDIR": folder / "ipython", "REHEARSAL_LOG": log, "REHEARSAL_URL": account.emulator.url}
    with (
        patch.dict(os.environ, {name: str(value) for name, value in variables.items()}),
        patch("botocore.handlers.BUILTIN_HANDLERS", botocore.handlers.BUILTIN_HANDLERS + spy.HANDLERS),
        patch("boto3.DEFAULT_SESSION", None),
    ):
        yield calls
    calls += map(json.loads, log.read_text(encoding="utf-8").splitlines())


def join_a_class(account, folder):
    """The learner has the tag that the policies name, and the account holds their permissions boundary."""
    os.environ["FOODCOURT_HOME"] = str(folder / "my-work")
    tag_file().parent.mkdir(exist_ok=True)
    tag_file().write_text(permissions.TAG, encoding="utf-8")
    document = json.dumps(permissions.policy_file("boundary"))
    account.client("iam").create_policy(PolicyName=f"fc-{permissions.TAG}-boundary", PolicyDocument=document)


def left_on_aws():
    session = boto3.Session()
    pages = ((session.client(service).get_paginator(name).paginate(), path) for service, name, path in LISTINGS)
    return [name for listing, path in pages for name in listing.search(path)]


def rehearse(number, far_emulator, folder, *script):
    """With a script, the model plays that in place of the stand-in."""
    # A plain run has every cloud, to show a call that its row does not list. Each SDK takes a second to load.
    clouds = ",".join(sorted({SERVICES[use] for use in (needs_of(number).uses if script else SERVICES)}))
    with far_account(far_emulator, folder) as account:
        join_a_class(account, folder)
        account.configure(switches=AWKWARD, script=list(script) or None)
        said = io.StringIO()
        with watched(account, folder) as calls, contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
            status = main(["live", clouds, number, "--yes"])
        notebook = next((nbformat.read(file, as_version=4) for file in results_folder().glob("*.ipynb")), None)
        served = account.requests()
        left = left_on_aws() if needs_of(number).deploys else []
        return Rehearsal(status, said.getvalue(), notebook, calls, served, left)


def mishaps(far_emulator, folder):
    """What Run All does not call: a second deploy, some that fail, a look at a log, and `cleanup` with work to do."""
    with far_account(far_emulator, folder) as account:
        join_a_class(account, folder)
        name = foodcourt.start(real="aws", lesson="11").name
        log = f"{AGENTCORE_LOGS}harness_{name('stall').replace('-', '_')}-id-DEFAULT"
        account.client("logs").create_log_group(logGroupName=log)
        account.client("s3").create_bucket(Bucket=name("kept"))
        account.client("bedrock-agent").create_agent(agentName=name("counter"))
        clash = {"Resources": {"Bucket": {"Type": "AWS::S3::Bucket", "Properties": {"BucketName": name("kept")}}}}
        stalls = action_group_stack(name("stalls"), OBLIGING_CODE)
        with watched(account, folder) as calls:
            aws = boto3.Session()
            for _ in range(2):
                deploy(aws, name("code"), load_template("code_bucket"))
            with pytest.raises(StackFailed, match=r"/Resources/Bucket: .*exists"):
                deploy(aws, name("clash"), clash)
            deploy(aws, name("stalls"), stalls)
            lambda_log(aws, name("stalls"))
            account.configure(switches={"maintenance_mode": True})
            with pytest.raises(AgentsClosed):
                deploy(aws, name("closed"), action_group_stack(name("closed"), OBLIGING_CODE))
            assert main(["cleanup", "--yes"]) == 0
        return calls


def doctors_calls(number, far_emulator, folder):
    with far_account(far_emulator, folder) as account, watched(account, folder) as calls:
        assert main(["doctor", number, "--call"]) == 0
    return calls
