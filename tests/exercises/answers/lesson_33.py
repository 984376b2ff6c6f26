from strands import tool

from foodcourt.exercises.lesson_33.solutions import allergy_answer, cited_pages, vector_index
from tests.exercises.cases import Answers

TEXT, METADATA = "AMAZON_BEDROCK_TEXT", "AMAZON_BEDROCK_METADATA"
SILENT = "Not in the handbook."


def unfilterable(*keys):
    return {**vector_index, "MetadataConfiguration": {"NonFilterableMetadataKeys": list(keys)}}


def syncing(verdict, until=("COMPLETE", "FAILED")):
    def sync(bedrock, base_id, source_id):
        source = {"knowledgeBaseId": base_id, "dataSourceId": source_id}
        job = bedrock.start_ingestion_job(**source)["ingestionJob"]
        while job["status"] not in until:
            job = bedrock.get_ingestion_job(**source, ingestionJobId=job["ingestionJobId"])["ingestionJob"]
        return verdict(job)

    return sync


def no_reasons(job):
    return not job.get("failureReasons")


def by_listing(bedrock, base_id, source_id):
    source = {"knowledgeBaseId": base_id, "dataSourceId": source_id}
    bedrock.start_ingestion_job(**source)
    while True:
        jobs = bedrock.list_ingestion_jobs(**source, sortBy={"attribute": "STARTED_AT", "order": "DESCENDING"})
        job = jobs["ingestionJobSummaries"][0]
        if job["status"] in ("COMPLETE", "FAILED"):
            return job["status"] == "COMPLETE" and not job["statistics"]["numberOfDocumentsFailed"]


def retrieve(runtime, base_id, text, **options):
    configuration = {"vectorSearchConfiguration": options}
    reply = runtime.retrieve(
        knowledgeBaseId=base_id, retrievalQuery={"text": text}, retrievalConfiguration=configuration
    )
    return reply["retrievalResults"]


def keeping(test, count=100):
    def answer(runtime, base_id, dish):
        results = retrieve(runtime, base_id, dish, numberOfResults=count)
        return "\n".join(each["content"]["text"] for each in results if test(each, dish)) or SILENT

    return answer


def first_passage(runtime, base_id, dish):
    results = retrieve(runtime, base_id, dish, filter={"equals": {"key": "topic", "value": dish.lower()}})
    return results[0]["content"]["text"] if results else SILENT


def tool_giving(result_of, count=3, description="Search the allergy handbook."):
    def make(runtime, base_id):
        def search_handbook(question: str):
            return result_of(retrieve(runtime, base_id, question, numberOfResults=count))

        search_handbook.__doc__ = description
        return tool(search_handbook)

    return make


def name_of(reference):
    return reference["metadata"]["x-amz-bedrock-kb-source-uri"].rpartition("/")[2]


def named_by_topic(results):
    return {f"{each['metadata']['topic'].replace(' ', '-')}.txt": each["content"]["text"] for each in results}


def citations(events):
    chunks = [event["chunk"] for event in events if "attribution" in event.get("chunk", ())]
    return [each["retrievedReferences"] for chunk in chunks for each in chunk["attribution"]["citations"]]


def all_names(events):
    return [name_of(reference) for references in citations(events) for reference in references]


def from_the_trace(events):
    found = events[0]["trace"]["trace"]["orchestrationTrace"]["observation"]["knowledgeBaseLookupOutput"]
    return [name_of(reference) for reference in found["retrievedReferences"]]


ANSWERS = {
    "vector_index": Answers(
        right=[{**unfilterable(METADATA, TEXT, "notes"), "DistanceMetric": "euclidean", "IndexName": "mine"}],
        wrong=[
            (unfilterable(TEXT), "2048"),
            (unfilterable(TEXT, METADATA, "topic"), "Is it filterable"),
            ({**vector_index, "MetadataConfiguration": [TEXT, METADATA]}, "CloudFormation refused"),
        ],
        hard_coded=({**vector_index, "Dimension": 1024}, "How long are"),
    ),
    "sync_handbook": Answers(
        right=[syncing(no_reasons), by_listing],
        wrong=[
            (syncing(no_reasons, until=["STARTING"]), "still `STARTING`"),
            (syncing(no_reasons, until=["IN_PROGRESS"]), "still `IN_PROGRESS`"),
            (syncing(no_reasons, until=["COMPLETE"]), "kept polling"),
            (syncing(lambda job: job["status"] == "COMPLETE"), "left out"),
            (syncing(lambda job: not job["statistics"]["numberOfDocumentsFailed"]), "enough to read"),
            (syncing(lambda job: job["statistics"]["numberOfNewDocumentsIndexed"] > 0), "Nothing had changed"),
        ],
        hard_coded=(lambda *_: True, "started no"),
    ),
    "allergy_answer": Answers(
        right=[keeping(lambda result, dish: result["metadata"]["topic"] == dish.lower())],
        wrong=[
            (keeping(lambda *_: True, count=1), "quotes the page on vegan"),
            (keeping(lambda result, _: result["score"] > 0.5), "quotes the page"),
            (keeping(lambda result, dish: result["metadata"]["topic"] == dish), "spelt"),
            (first_passage, "buckwheat"),
            (lambda *given: allergy_answer(*given).replace(SILENT, ""), "There is no page"),
        ],
        hard_coded=(lambda *_: SILENT, "never searched"),
    ),
    "handbook_tool": Answers(
        right=[
            tool_giving(lambda results: {name_of(each): each["content"]["text"] for each in results}),
            tool_giving(str, description="알레르기 안내서를 검색합니다."),
        ],
        wrong=[
            (tool_giving(lambda results: " ".join(each["content"]["text"] for each in results)), "cannot cite"),
            (tool_giving(named_by_topic), "cannot be made from its `topic`"),
            (tool_giving(str, count=5), "5 passages"),
            (tool_giving(str, description=None), "no description"),
            (tool_giving(lambda results: results["text"]), "Your tool failed"),
        ],
        hard_coded=(tool_giving(lambda _: "kake-udon.txt: Kake udon contains wheat."), "not in your tool result"),
    ),
    "cited_pages": Answers(
        right=[lambda events: sorted(set(all_names(events)), key=all_names(events).index)],
        wrong=[
            (from_the_trace, "does not cite"),
            (all_names, "cited twice"),
            (lambda events: [name_of(each[0]) for each in citations(events)], "two citations"),
            (lambda events: cited_pages(events[-1:]), "three chunks"),
            (lambda events: events[-1]["chunk"]["attribution"] and cited_pages(events), "always there"),
        ],
        hard_coded=(lambda _: ["tea.txt"], "One passage"),
    ),
}
