"""The fields of a request, from JSON, a form or the query, within the size limits."""

import asyncio
import json
from collections.abc import AsyncGenerator, Mapping
from typing import Any
from urllib.parse import parse_qsl

from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

MAX_BODY_BYTES = 1 << 18
MAX_CHARACTERS = 20_000  # of all texts of a request
MAX_TEXTS = 500
_BODY_SECONDS = 30
_MAX_FIELDS = 50


async def read_fields(request: Request) -> Mapping[str, Any]:
    body = await _body(request)
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()

    async def chunks() -> AsyncGenerator[bytes, None]:
        yield body

    try:
        if kind.endswith("json"):
            fields = json.loads(body)
        elif kind == "multipart/form-data":
            parser = MultiPartParser(request.headers, chunks(), max_files=0, max_fields=_MAX_FIELDS)
            fields = dict(await parser.parse())
        else:  # Starlette's parser would take the unescaped UTF-8 of `curl -d` for Latin-1
            fields = dict(parse_qsl(body.decode(), errors="strict", max_num_fields=_MAX_FIELDS))
        return {**request.query_params, **fields}
    except (ValueError, TypeError, RecursionError, MultiPartException):
        raise HTTPException(400, "The body is neither a JSON object nor a form in UTF-8.") from None


async def _body(request: Request) -> bytes:
    body, stated = bytearray(), int(request.headers.get("content-length", 0))
    too_large = HTTPException(413, f"The body is past the limit of {MAX_BODY_BYTES:,} bytes.")
    if stated > MAX_BODY_BYTES:
        raise too_large
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"The body did not come in {_BODY_SECONDS} seconds.") from None
    return bytes(body)


def texts_of(fields: Mapping[str, Any], name: str, *, may_be_list: bool = False) -> list[str]:
    """The text of a required field, or its texts."""
    if not (value := fields.get(name)):
        raise HTTPException(400, f"The field {name} is missing or empty.")
    texts = value if may_be_list and isinstance(value, list) else [value]
    if not all(isinstance(text, str) for text in texts):
        raise HTTPException(400, f"The field {name} must be a text{' or texts' * may_be_list}.")
    sizes = {"texts": (len(texts), MAX_TEXTS), "characters": (sum(map(len, texts)), MAX_CHARACTERS)}
    for unit, (size, limit) in sizes.items():
        if size > limit:
            raise HTTPException(400, f"{name} has {size:,} {unit}, but the limit is {limit:,}.")
    try:
        "".join(texts).encode()
    except UnicodeEncodeError:
        raise HTTPException(400, f"{name} holds half of a surrogate pair.") from None
    return texts
