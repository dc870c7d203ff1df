"""Check recorded exchanges with our mocks against the types of the providers' official SDKs.

Run by check-requests.sh, on a folder of PROVIDER.N.json files.
"""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import anthropic.types as anthropic
import botocore.session  # type: ignore[import-untyped]
import ollama._types as ollama
from anthropic.types.message_create_params import MessageCreateParams
from botocore.validate import ParamValidator  # type: ignore[import-untyped]
from google.genai._gaos.types import interactions as gemini
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from mistralai.client import models as mistral
from openai.types import chat, responses
from openai.types.chat.completion_create_params import CompletionCreateParams
from openai.types.responses.response_create_params import ResponseCreateParams
from pydantic import TypeAdapter

Check = Callable[[Any], str | None]
"""Says what is wrong with a JSON value, if anything is."""

# The mocks add this field to prove that unknown ones are replayed.
FUTURE_FIELD = "x_future"
# Fields that a server takes and its SDK does not list. Ollama ignores `additionalProperties`.
SERVER_ONLY_FIELDS = {
    "ollama": ["truncate", "shift", "id", "tool_call_id", "additionalProperties"],
    "openai_compatible": ["reasoning_content"],
}


class Checks(NamedTuple):
    request: Check
    reply: Check
    event: Check


def close_objects(schema: Any) -> None:
    """Forbid unlisted fields, which the SDKs let through and the services do not."""
    if isinstance(schema, dict):
        if isinstance(schema.get("properties"), dict) and schema.get("type") == "object":
            schema["additionalProperties"] = not schema["properties"]
        schema = list(schema.values())
    if isinstance(schema, list):
        for inner in schema:
            close_objects(inner)


def of_type(sdk_type: Any) -> Check:
    schema = TypeAdapter(sdk_type).json_schema()
    close_objects(schema)
    validator = Draft202012Validator(schema)

    def check(value: Any) -> str | None:
        error = best_match(validator.iter_errors(value))
        return None if error is None else f"{error.json_path}: {error.message[-300:]}"

    return check


def of_shape(shape: Any, **from_the_path: str) -> Check:
    def check(value: Any) -> str | None:
        report: str = ParamValidator().validate(value | from_the_path, shape).generate_report()
        return report or None

    return check


def bedrock_checks() -> Checks:
    service = botocore.session.get_session().get_service_model("bedrock-runtime")
    converse = service.operation_model("Converse")
    events = service.operation_model("ConverseStream").output_shape.members["stream"]
    request = of_shape(converse.input_shape, modelId="model")
    return Checks(request, of_shape(converse.output_shape), of_shape(events))


def all_checks() -> dict[str, Checks]:
    sdk_types = {
        "anthropic": (MessageCreateParams, anthropic.Message, anthropic.RawMessageStreamEvent),
        "openai": (ResponseCreateParams, responses.Response, responses.ResponseStreamEvent),
        "google_genai": (
            gemini.CreateModelInteraction,
            gemini.Interaction,
            gemini.InteractionSSEEvent,
        ),
        "mistralai": (
            mistral.ChatCompletionRequest,
            mistral.ChatCompletionResponse,
            mistral.CompletionChunk,
        ),
        "ollama": (ollama.ChatRequest, ollama.ChatResponse, ollama.ChatResponse),
        "openai_compatible": (
            CompletionCreateParams,
            chat.ChatCompletion,
            chat.ChatCompletionChunk,
        ),
    }
    checks = {name: Checks(*map(of_type, types)) for name, types in sdk_types.items()}
    return checks | {"bedrock": bedrock_checks()}


def exchanges(folder: Path, provider: str) -> Iterator[Any]:
    unlisted = {FUTURE_FIELD, *SERVER_ONLY_FIELDS.get(provider, [])}

    def without_unknown(fields: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in fields.items() if name not in unlisted}

    for file in sorted(folder.glob(f"{provider}.*.json")):
        yield from json.loads(file.read_text(encoding="utf-8"), object_hook=without_unknown)


def problems(checks: Checks, exchange: Any) -> Iterator[str]:
    request = exchange["request"]
    if checks.request(request | {"misspelt": 1}) is None:
        yield "the check is too weak: it lets an unknown field through"
    values = [("request", checks.request, request), ("reply", checks.reply, exchange["reply"])]
    values += [("event", checks.event, event) for event in exchange["events"]]
    for what, check, value in values:
        is_typed = isinstance(value, dict) and value != {"type": "ping"}
        if is_typed and (problem := check(value)):
            yield f"{what} {problem}"


def main(folder: Path) -> int:
    failed = False
    for provider, checks in all_checks().items():
        recorded = list(exchanges(folder, provider))
        found = {problem for exchange in recorded for problem in problems(checks, exchange)}
        print(f"{provider}: {len(recorded)} exchanges, {len(found)} problems")
        for problem in sorted(found):
            print(f"  {problem}")
        failed |= bool(found) or not recorded
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
