"""What the OpenAPI schema says of every operation alike."""

from typing import Any

REFUSALS = {
    "400": "The request cannot be used. The reply names the field, or gives the cause as `detail`.",
    "401": "Nobody is signed in, or the token is unknown.",
    "403": "The account lacks the rights.",
    "404": "There is no such thing, or it is private.",
    "406": "The reply cannot be given in the type that was asked for.",
    "415": "The request's body is of the wrong type.",
    "429": "Too many requests. `Retry-After` says how many seconds to wait.",
    "503": "The database, an audio folder or free disk space is out of reach. Nothing was changed.",
}


def add_refusals(result: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
    body = {"application/json": {"schema": {"type": "object"}}}
    result["components"]["responses"] = {
        code: {"description": text, "content": body} for code, text in REFUSALS.items()
    }
    for path in result["paths"].values():
        for operation in path.values():
            for code in REFUSALS:
                operation["responses"].setdefault(code, {"$ref": f"#/components/responses/{code}"})
    return result
