"""The endpoints. Their fields and answers are those of LibreTranslate, and /learn is ldpt's own."""

import traceback
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from ldpt.runtime.errors import InputError, LdptError, SettingsError
from ldpt.runtime.progress import log
from ldpt.serving import access, html_text
from ldpt.serving.fields import read_fields, texts_of
from ldpt.serving.language_pairs import AUTO, LanguagePairs

_Fields = Mapping[str, Any]


def application(pairs: LanguagePairs, key: bytes | None) -> Starlette:
    """The ASGI application. With a `key`, each POST needs it; without, nothing is learnt."""

    async def health(_fields: _Fields) -> object:
        return {"status": "ok"}

    async def languages(_fields: _Fields) -> object:
        return pairs.listing()

    async def translate(fields: _Fields) -> object:
        texts = texts_of(fields, "q", may_be_list=True)
        source, batcher = pairs.find(*texts_of(fields, "source"), *texts_of(fields, "target"))
        if (form := fields.get("format") or "text") == "html":
            found = await batcher.translate(list(map(html_text.unescaped, texts)))
            found = list(map(html_text.escaped, found))
        elif form == "text":
            found = await batcher.translate(texts)
        else:
            raise HTTPException(400, "The field format must be text or html.")
        answer: dict[str, list[Any]] = {"translatedText": found}
        if fields["source"] == AUTO:
            answer["detectedLanguage"] = [{"confidence": 0, "language": source}] * len(texts)
        if fields.get("alternatives") not in (None, "", "0", 0):
            answer["alternatives"] = [[]] * len(texts)
        return answer if isinstance(fields["q"], list) else {k: v[0] for k, v in answer.items()}

    async def learn(fields: _Fields) -> object:
        if key is None:
            raise HTTPException(403, f"Learning needs a key. {access.SET_A_KEY}")
        _, batcher = pairs.find(*texts_of(fields, "source"), *texts_of(fields, "target"))
        await batcher.learn(*texts_of(fields, "q"), *texts_of(fields, "s"))
        return {"success": True}

    def route(method: str, path: str, answer: Callable[[_Fields], Awaitable[object]]) -> Route:
        async def endpoint(request: Request) -> JSONResponse:
            if key is None:
                access.check_local(request)
            fields = await read_fields(request) if method == "POST" else {}
            if key is not None and method == "POST":
                access.check_key(fields.get("api_key"), key)
            try:
                return JSONResponse(await answer(fields))
            except Exception as error:
                raise _refusal(error, path) from None

        return Route(path, endpoint, methods=[method])

    routes = [
        route("GET", "/health", health),
        route("GET", "/languages", languages),
        route("POST", "/translate", translate),
        route("POST", "/learn", learn),
        route("POST", "/suggest", learn),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: _error_response})


def _refusal(error: Exception, path: str) -> HTTPException:
    """An error's message may quote the user's text, so the log gets only its kind and place."""
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, InputError | SettingsError):
        return HTTPException(400, f"{error.cause}. {error.fix}".strip())
    places = "".join(traceback.format_tb((error.__cause__ or error).__traceback__))
    log.error("%s failed with %s:\n%s", path, type(error).__name__, places.rstrip())
    if isinstance(error, LdptError | OSError):
        cause = error.cause if isinstance(error, LdptError) else error.strerror
        return HTTPException(500, f"The server failed: {cause}")
    return HTTPException(500, "The server failed. Its log says where.")


async def _error_response(_request: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, HTTPException)
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)
