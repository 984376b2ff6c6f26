"""What the course assumes of the SDKs' private names. An upgrade that fails here needs the module named in the test."""

import inspect
import re

from botocore.client import BaseClient
from botocore.eventstream import EventStream

from foodcourt import genai_internals
from foodcourt.paths import PACKAGE


def parameters(function):
    return list(inspect.signature(function).parameters)


def test_genai_internals():
    for send in (genai_internals.BaseSDK.do_request, genai_internals.AsyncBaseSDK.do_request_async):
        assert parameters(send)[1:3] == ["hook_ctx", "request"]
    for send in (genai_internals.BaseApiClient._request, genai_internals.BaseApiClient._async_request):
        assert parameters(send) == ["self", "http_request", "http_options", "stream"]
    assert "response" in parameters(genai_internals.Stream.__init__)
    assert "response" in parameters(genai_internals.AsyncStream.__init__)
    assert parameters(genai_internals.set_default_base_urls) == ["gemini_url", "vertex_url"]
    assert issubclass(genai_internals.errors.NotFoundError, genai_internals.errors.APIStatusError)


def test_the_wrapper_models_that_are_reused_differ_only_in_name_and_type():
    serializers = genai_internals.serializers
    calls = re.findall(r"= create_model\((.*?)\n    \)", inspect.getsource(serializers), re.DOTALL)
    config = "__config__=ConfigDict(populate_by_name=True, arbitrary_types_allowed=True),"
    expected = [f'"{name}", body=(typ, ...), {config}' for name in ("Unmarshaller", "Marshaller")]
    assert [" ".join(call.split()) for call in calls] == expected

    genai_internals.reuse_wrapper_models()
    assert serializers.create_model("M", body=(int, ...)) is serializers.create_model("M", body=(int, ...))
    assert [serializers.unmarshal("1", kind) for kind in (int, str, int)] == [1, "1", 1]


def test_aws_guard():
    assert parameters(BaseClient._make_api_call) == ["self", "operation_name", "api_params"]
    assert parameters(BaseClient._get_credentials) == ["self"]
    assert parameters(EventStream._parse_event) == ["self", "event"]


def test_one_module_imports_the_private_parts_of_google_genai():
    private = re.compile(r"google\.genai(\.| import )_")
    assert [file.name for file in PACKAGE.rglob("*.py") if private.search(file.read_text("utf-8"))] == [
        "genai_internals.py"
    ]
