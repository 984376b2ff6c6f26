"""Checks for the Knowledge Base."""

import json
from collections.abc import Callable
from copy import deepcopy
from typing import Any

from foodcourt import catalog
from foodcourt.cloud.account import Account
from foodcourt.cloud.scripts import call
from foodcourt.cloud.stacks import deploy, load_template
from foodcourt.grading import Bench, Wrong, expect, shown
from foodcourt.grading.exercise import DISHES
from foodcourt.grading.fixtures import (
    STACK,
    catching,
    content_of,
    deployed,
    expect_returned,
    expect_tool,
    explaining_refusals,
    parameters_of,
    play,
)
from foodcourt.i18n import tr
from foodcourt.json_values import Json

ALLERGENS = ("almond", "celery", "crab", "lupin", "mustard", "peanut", "sesame", "squid", "walnut", "yam")
RUNNING = ("STARTING", "IN_PROGRESS")


def handbook_template() -> Json:
    return load_template("knowledge_base", Name="handbook", EmbeddingModelId=catalog.model_id("embedding"))


def dish_pages(bench: Bench) -> dict[str, str]:
    """By topic. Each dish has an allergen of its own."""
    dishes = [dish for names in DISHES.values() for dish in names]
    allergens = bench.random.sample(ALLERGENS, len(dishes))
    return {dish: f"{dish.capitalize()} contains {each}." for dish, each in zip(dishes, allergens, strict=True)}


def long_page(opening: str, ending: str) -> str:
    """About 3,000 characters, so that its opening and its ending fall in different passages."""
    return " ".join([opening, *(f"Step {step} is to stir the broth gently." for step in range(85)), ending])


def file_name(topic: str) -> str:
    return f"{topic.replace(' ', '-')}.txt"


class Handbook:
    """A deployed knowledge base. `outputs` are its stack's."""

    def __init__(self, account: Account, outputs: dict[str, str]) -> None:
        self.id, self.source_id = outputs["KnowledgeBaseId"], outputs["DataSourceId"]
        self.bucket, self.arn = outputs["Bucket"], outputs["KnowledgeBaseArn"]
        self.s3, self.bedrock = account.client("s3"), account.client("bedrock-agent")
        self.runtime = account.client("bedrock-agent-runtime")

    def put(self, key: str, body: str | bytes) -> None:
        self.s3.put_object(Bucket=self.bucket, Key=key, Body=body)

    def upload(self, pages: dict[str, str], name_of: Callable[[str], str] = file_name) -> None:
        for topic, text in pages.items():
            self.put(name_of(topic), text)
            self.put(f"{name_of(topic)}.metadata.json", json.dumps({"metadataAttributes": {"topic": topic}}))

    def ingest(self) -> Json:
        """The finished job. On the emulator, polling needs no pause."""
        source = {"knowledgeBaseId": self.id, "dataSourceId": self.source_id}
        job = self.bedrock.start_ingestion_job(**source)["ingestionJob"]
        while job["status"] in RUNNING:
            job = self.bedrock.get_ingestion_job(**source, ingestionJobId=job["ingestionJobId"])["ingestionJob"]
        return job

    def search(self, text: str, **options: object) -> list[Json]:
        configuration = {"vectorSearchConfiguration": options}
        return self.runtime.retrieve(
            knowledgeBaseId=self.id, retrievalQuery={"text": text}, retrievalConfiguration=configuration
        )["retrievalResults"]


SILENT = "Not in the handbook."
NEVER_SEARCHED = tr("Your code never searched the check's handbook. Does it use the `runtime` that is passed in?")
MAX_POLLS = 12


def _handbook(account: Account, pages: dict[str, str]) -> Handbook:
    handbook = Handbook(account, deploy(account, STACK, handbook_template()))
    handbook.upload(pages)
    return handbook


def check_vector_index(answer: Any, bench: Bench) -> None:
    expect(
        isinstance(answer, dict), tr("The index's properties should be a dict, and yours are {got}.", got=shown(answer))
    )
    template, account = handbook_template(), bench.account()
    index, base = template["Resources"]["Index"], template["Resources"]["KnowledgeBase"]["Properties"]
    index["Properties"] = {**answer, "VectorBucketArn": index["Properties"]["VectorBucketArn"]}
    embedding = base["KnowledgeBaseConfiguration"]["VectorKnowledgeBaseConfiguration"]
    embedding["EmbeddingModelConfiguration"] = {"BedrockEmbeddingModelConfiguration": {"Dimensions": 256}}
    source = template["Resources"]["DataSource"]["Properties"]
    source["VectorIngestionConfiguration"] = {"ChunkingConfiguration": {"ChunkingStrategy": "NONE"}}
    try:
        handbook = Handbook(account, deployed(account, template))
    except Wrong as refusal:
        if "Query vector" not in str(refusal):
            raise
        raise Wrong(tr("{refusal} How long are this food court's vectors?", refusal=refusal)) from None
    handbook.upload({"tea": "Tea contains barley.", "broth": long_page("The broth takes a day.", "It contains fish.")})
    expect(
        not handbook.ingest()["statistics"]["numberOfDocumentsFailed"],
        tr(
            "It deployed, and the short page got in. The long one failed: “Filterable metadata must have at most 2048 "
            "bytes”. Under which keys does Bedrock store things of its own?"
        ),
    )
    try:
        handbook.search("barley", filter={"equals": {"key": "topic", "value": "tea"}})
    except handbook.runtime.exceptions.ValidationException:
        raise Wrong(
            tr("Every page got in, but a search that filters on `topic` was refused. Is it filterable?")
        ) from None


def check_sync_handbook(answer: Any, bench: Bench) -> None:
    # Jobs move only when polled, so that no fixed sleep is long enough.
    account = bench.account(ingestion_seconds=3600)
    handbook = _handbook(account, dict(list(dish_pages(bench).items())[:2]))
    seen: list[Json] = []

    def watch(parsed: Json, **_: Any) -> None:
        if "ingestionJob" in parsed:
            seen.append(parsed["ingestionJob"])
        seen.extend(sorted(parsed.get("ingestionJobSummaries", []), key=lambda job: job["startedAt"])[-1:])
        if len(seen) >= 3 and not any(job["status"] in RUNNING for job in seen[-3:]):
            raise Wrong(
                tr(
                    "The job was `{status}`, and your code kept polling. In which ways can a job end?",
                    status=seen[-1]["status"],
                )
            )
        expect(len(seen) < MAX_POLLS, tr("Your code keeps calling Bedrock. What should end its loop?"))

    def sync(situation: str, wanted: bool, question: str) -> None:
        seen.clear()
        with explaining_refusals(account):
            returned = answer(handbook.bedrock, handbook.id, handbook.source_id)
        expect(any(job["status"] == "STARTING" for job in seen), tr("Your code started no ingestion job."))
        expect(
            seen[-1]["status"] not in RUNNING,
            tr(
                "Your code returned while the job was still `{status}`, so a search would find the old pages. "
                "How can it learn that the job has ended?",
                status=seen[-1]["status"],
            ),
        )
        expect(
            returned is wanted,
            tr(
                "{situation} Your code returned {got}. {question}",
                situation=situation,
                got=shown(returned),
                question=question,
            ),
        )

    handbook.bedrock.meta.events.register("after-call.bedrock-agent", watch)
    sync(tr("Both pages got in."), True, tr("What should it return when all is well?"))
    sync(tr("Nothing had changed, so the index was up to date."), True, tr("Must a good job index something new?"))
    handbook.put("peanuts.png", b"\x89PNG")
    sync(tr("The job was `COMPLETE`, but one file was left out."), False, tr("Where does a job count such files?"))
    role = handbook.bedrock.get_knowledge_base(knowledgeBaseId=handbook.id)["knowledgeBase"]["roleArn"]
    denial = {"Version": "2012-10-17", "Statement": [{"Effect": "Deny", "Action": "s3:*", "Resource": "*"}]}
    account.client("iam").put_role_policy(
        RoleName=role.rpartition("/")[2], PolicyName="no-pages", PolicyDocument=json.dumps(denial)
    )
    sync(tr("The job `FAILED` before it had read any file."), False, tr("Is it enough to read the statistics?"))


def check_allergy_answer(answer: Any, bench: Bench) -> None:
    pages, account = dish_pages(bench), bench.account()
    short, capitalised, long, missing = bench.random.sample(sorted(pages), 4)
    facts = {dish: [text] for dish, text in pages.items() if dish != missing}
    facts[long].append("Its garnish has buckwheat.")
    # Nearer to the missing dish's name than the long page is to its own, so that no cut-off tells them apart.
    facts[f"vegan {missing}"] = [f"Vegan {missing} contains oats."]
    handbook = _handbook(account, {dish: long_page(*said) if dish == long else said[0] for dish, said in facts.items()})
    handbook.ingest()
    for dish in (short, missing, long, capitalised.title()):
        with explaining_refusals(account):
            text = answer(handbook.runtime, handbook.id, dish)
        expect_returned(isinstance(text, str), tr("Return one string."), text)
        expect(account.requests("Retrieve"), NEVER_SEARCHED)
        for topic, said in facts.items():
            expect(
                topic == dish.lower() or said[0] not in text,
                tr(
                    "The guest asked about {dish}, and your answer quotes the page on {topic}. "
                    "A search returns its nearest passages, whatever they are about. What keeps other pages out?",
                    dish=dish,
                    topic=topic,
                ),
            )
        if dish == missing:
            expect(
                text.strip() == SILENT,
                tr(
                    "There is no page on {dish}. Return `{wanted}`, not {got}.",
                    dish=dish,
                    wanted=SILENT,
                    got=shown(text),
                ),
            )
            continue
        question = tr("How is its `topic` spelt?") if dish != dish.lower() else tr("Did your code drop any result?")
        expect(
            SILENT not in text,
            tr(
                "There is a page on {dish}, and your code says that there is none. {question}",
                dish=dish,
                question=question,
            ),
        )
        for fact in facts[dish.lower()]:
            expect(
                fact in text,
                tr(
                    "The page on {dish} says “{fact}”, and your answer does not. {question}",
                    dish=dish,
                    fact=fact,
                    question=question,
                ),
            )


def check_handbook_tool(answer: Any, bench: Bench) -> None:
    pages = dish_pages(bench)
    questions = [f"Which dish has {text.split()[-1][:-1]}?" for text in bench.random.sample(list(pages.values()), 2)]
    account = bench.account()
    names = {topic: f"page-{number}.txt" for number, topic in enumerate(pages, bench.random.randrange(10, 90))}
    handbook = _handbook(account, {})
    handbook.upload(pages, names.__getitem__)
    handbook.ingest()
    made = expect_tool(answer(handbook.runtime, handbook.id), "search_handbook")
    parameters = list(parameters_of(made))
    expect(
        parameters == ["question"], tr("The tool takes only `question`, and yours takes {got}.", got=shown(parameters))
    )
    expect(
        made.tool_spec["description"] != made.tool_name,
        tr("The tool has no description, so the model cannot tell when to use it. Where does one come from?"),
    )
    for question in questions:
        (result,), timeline = play(bench, [made], question, call("search_handbook", question=question))
        text = str(content_of(result))
        expect(result["status"] == "success", tr("Your tool failed: {error}", error=text[:400]), timeline)
        expect(account.requests("Retrieve"), NEVER_SEARCHED)
        nearest = [each["metadata"]["topic"] for each in handbook.search(question, numberOfResults=3)]
        for topic in nearest:
            expect(
                pages[topic] in text,
                tr(
                    "For “{question}”, one of the three nearest passages is “{passage}” It is not in your tool result.",
                    question=question,
                    passage=pages[topic],
                ),
                timeline,
            )
            expect(
                names[topic] in text or file_name(topic) not in text,
                tr(
                    "Your tool result names `{named}`, but that page is `{page}`. A page's file name cannot be made "
                    "from its `topic`. Which part of a search result says where it came from?",
                    named=file_name(topic),
                    page=names[topic],
                ),
                timeline,
            )
            expect(
                names[topic] in text,
                tr(
                    "The tool result has the passage from `{page}` without that name, so the model cannot cite it. "
                    "Which part of a search result says where it came from?",
                    page=names[topic],
                ),
                timeline,
            )
        count = sum(page in text for page in pages.values())
        expect(
            count == 3,
            tr("Your tool result has {count} passages, not three. Which option sets how many?", count=count),
            timeline,
        )


def _reference(page: str) -> Json:
    location = {"type": "S3", "s3Location": {"uri": f"s3://handbook/pages/{page}"}}
    metadata = {"x-amz-bedrock-kb-source-uri": f"s3://handbook/pages/{page}"}
    return {"content": {"text": "It contains wheat.", "type": "TEXT"}, "location": location, "metadata": metadata}


def _chunk(*citations: list[str]) -> Json:
    part = {"textResponsePart": {"span": {"start": 0, "end": 12}, "text": "It has wheat."}}
    cited = [{"generatedResponsePart": part, "retrievedReferences": [*map(_reference, each)]} for each in citations]
    return {"chunk": {"bytes": b"It has wheat.", **({"attribution": {"citations": cited}} if cited else {})}}


def check_cited_pages(answer: Any, bench: Bench) -> None:
    unused, *pages = bench.random.sample([file_name(topic) for topic in dish_pages(bench)], 4)
    one, two, three = sorted(pages, reverse=True)
    found = {"knowledgeBaseLookupOutput": {"retrievedReferences": [*map(_reference, [unused, *pages])]}}
    trace = {"trace": {"trace": {"orchestrationTrace": {"observation": {**found, "type": "KNOWLEDGE_BASE"}}}}}
    cases = [
        (tr("One passage was cited."), [_chunk([two])], [two]),
        (tr("The answer had two citations, one with two passages."), [_chunk([one], [two, three])], [one, two, three]),
        (tr("One page was cited twice."), [_chunk([one], [three], [one])], [one, three]),
        (tr("The answer cited nothing, so its chunk had no `attribution`."), [_chunk()], []),
        (tr("The answer came in three chunks."), [_chunk([two]), _chunk(), _chunk([one])], [two, one]),
    ]
    for situation, chunks, wanted in cases:
        with catching(KeyError, situation, tr("Is that key always there?")):
            names = answer(deepcopy([trace, *chunks]))
        expect_returned(isinstance(names, list), tr("Return a list of file names."), names)
        expect(
            unused not in str(names),
            tr(
                "`{page}` was found by the search, but the answer does not cite it. Which events hold citations?",
                page=unused,
            ),
        )
        expect(
            names == wanted,
            tr(
                "{situation} The pages are {wanted}, and your code returned {got}.",
                situation=situation,
                wanted=shown(wanted),
                got=shown(names),
            ),
        )
