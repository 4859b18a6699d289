"""The schemas of the JSON objects that several interfaces share.

A schema is a JSON value with types in place of scalars. A list holds the one schema that all its items have.
"""

NULL = type(None)

ANSWER = {"label": str, "confidence": float, "candidates": [{"label": str, "score": float}]}
STATE = {"id": str, "label": str, "confidence": float, "time": str}
UNKNOWN_STATE = {"id": NULL, "label": NULL, "confidence": NULL, "time": str}
CHANGE = {"id": str, "description": str, "time": str, "is_undone": bool}
REVERTED = {"description": str, "added": int, "removed": int, "notes": []}
TAUGHT = {
    "id": str,
    "added": int,
    "known": int,
    "removed": int,
    "landmarks": [str],
    "skipped": [],
    "notes": [],
    "change_id": NULL,
}
OUTCOME = {"min_confidence": float, "named": int, "misnamed": int, "false": int}
CHECK = {
    "photos": int,
    "testable": int,
    "accuracy": float,
    "ranked_first": int,
    "at_default": OUTCOME,
    "outcomes": [OUTCOME],
    "confusions": [],
    "weak": [],
}
HEALTH = {
    "device": str,
    "version": str,
    "ok": bool,
    "index": {"revision": int, "digest": str, "profile": str, "landmarks": int, "photos": int},
}
"""Without `parts`, which depends on the settings."""


def get_health_schema(*part_names):
    return HEALTH | {"parts": {name: {"ok": bool, "detail": str} for name in part_names}}


def infer_schema(value):
    if isinstance(value, dict):
        return {key: infer_schema(item) for key, item in value.items()}
    if isinstance(value, list):
        schemas = list(map(infer_schema, value))
        return [schema for position, schema in enumerate(schemas) if schema not in schemas[:position]]
    return type(value)
