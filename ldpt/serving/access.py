"""Who may use the server: with a key, whoever has it, and else only this machine's programs."""

import ipaddress
import os
import secrets
from pathlib import Path
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request

from ldpt.runtime.errors import InputError
from ldpt.runtime.files import StrPath

KEY_VARIABLE = "LDPT_API_KEY"
SET_A_KEY = f"Start ldpt serve with a key in {KEY_VARIABLE} or --key-file."


def read_key(file: StrPath | None) -> bytes | None:
    """The key in the file, or else in the environment."""
    if file is None:
        return os.fsencode(os.environ.get(KEY_VARIABLE, "")).strip() or None
    if len(lines := Path(file).read_bytes().strip().splitlines()) != 1:
        raise InputError(file, None, "a key file must have one line", "Write only the key in it.")
    return lines[0]


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def check_local(request: Request) -> None:
    """Refuse what a web page makes a browser send, also after pointing its own name at loopback."""
    try:
        host = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
    except ValueError:
        host = ""
    if not is_loopback(host) or "origin" in request.headers:
        raise HTTPException(403, f"Web pages and other host names need a key. {SET_A_KEY}")


def check_key(given: object, key: bytes) -> None:
    text = given if isinstance(given, str) else ""
    if not secrets.compare_digest(text.encode(errors="surrogatepass"), key):
        raise HTTPException(403, "The field api_key is missing or wrong.")
