"""The service's description, as OpenAPI 3.1."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from rulelang import __version__, limits
from rulelang.ir.statements import Program
from rulelang.service import problems
from rulelang.service.versions import Version
from rulelang.values.types import Type

Schema = dict[str, Any]

ID_HEADER = "X-Decision-Id"

_TEXT: Schema = {"type": "string"}
_TEXT_OR_NULL: Schema = {"type": ["string", "null"]}
# The rules read a number or a truth value from text too, as in "12.50".
_BY_KIND: dict[str, Schema] = {
    "text": _TEXT_OR_NULL,
    "number": {"type": ["number", "string", "null"]},
    "boolean": {"type": ["boolean", "string", "null"]},
    "moment": _TEXT_OR_NULL | {"format": "date-time"},
    "date": _TEXT_OR_NULL | {"format": "date"},
    "list": {"type": ["array", "null"]},
    "record": {"type": ["object", "null"]},
}


def description(versions: Sequence[Version], has_token: bool) -> Schema:
    entry = _object(name=_TEXT, version=_TEXT_OR_NULL, ports=_array(_TEXT), problem=_TEXT_OR_NULL)
    problem = _object(title=_TEXT, status={"type": "integer"}, detail=_TEXT)
    paths = {f"/v1/{quote(each.name)}": {"post": _decision(each)} for each in versions}
    paths["/v1"] = _page("The rules that are served", "application/json", _array(entry))
    paths["/metrics"] = _page("Counts for Prometheus", "text/plain", _TEXT)
    paths["/healthz"] = _page("Whether the service is up", "text/plain", _TEXT)
    paths["/healthz"]["get"]["security"] = []
    refusal = {"description": "No decision was made", "content": {problems.MEDIA_TYPE: {"schema": problem}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "rulelang", "version": __version__},
        "paths": paths,
        "security": [{"token": []}] if has_token else [],
        "components": {
            "responses": {"Problem": refusal},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _array(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _responses(meaning: str, media_type: str, schema: Schema) -> Schema:
    good = {"description": meaning, "content": {media_type: {"schema": schema}}}
    return {"200": good, "default": {"$ref": "#/components/responses/Problem"}}


def _page(meaning: str, media_type: str, schema: Schema) -> Schema:
    return {"get": {"summary": meaning, "responses": _responses(meaning, media_type, schema)}}


def _decision(version: Version) -> Schema:
    program, record = version.program, _input(version.program)
    port = _TEXT | {"enum": list(program.ports)} if program.ports else _TEXT
    result = _object(
        outputs=_array(_object(port=port, record={"type": "object"})),
        error=_object(message=_TEXT, rule=_TEXT_OR_NULL) | {"type": ["object", "null"]},
    )
    one, explain = _object(version=_TEXT, **result["properties"]), []
    if not program.masks:
        result["properties"]["explanation"] = one["properties"]["explanation"] = {"type": "object"}
        explain = [{"name": "explain", "in": "query", "schema": {"type": "boolean"}}]
    reply = {"oneOf": [one, _object(version=_TEXT, results=_array(result))]}
    responses = _responses("One result for an object, and `results` for an array", "application/json", reply)
    responses["200"]["headers"] = {ID_HEADER: {"schema": _TEXT, "description": "The ID in the decision log"}}
    body = {"oneOf": [record, _array(record) | {"maxItems": limits.REQUEST_RECORDS}]}
    return {
        "operationId": version.name,
        "summary": f"Decide by {version.name}.rules",
        "parameters": explain,
        "requestBody": {"required": True, "content": {"application/json": {"schema": body}}},
        "responses": responses,
    }


def _input(program: Program) -> Schema:
    """No field is required, as one that is absent is null. Without an `input` block, none has a type."""
    record: Schema = {"type": "object", "properties": {name: {} for name in program.visible_fields}}
    for field in program.declared or ():
        holder = record
        for name in field.path[:-1]:
            holder = holder.setdefault("properties", {}).setdefault(name, {})
            holder |= _BY_KIND["record"]
        own = holder.setdefault("properties", {}).setdefault(field.path[-1], {})
        own |= {"type": ["string", "number", "null"]} if field.formats else _schema(field.type)
    return record


def _schema(type: Type) -> Schema:
    return _BY_KIND.get(type.kind, {}) | ({"items": _schema(type.item)} if type.item else {})
