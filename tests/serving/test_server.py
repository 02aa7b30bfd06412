"""The real command, on a free port of loopback."""

import json
import os
import socket
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

import pytest
from libretranslatepy import LibreTranslateAPI
from toy_systems import write_system

from ldpt.moses.ini import Ini
from ldpt.serving import access
from ldpt.text.preprocessing import Preprocessing


@pytest.fixture(autouse=True)
def _no_key_or_proxy(monkeypatch):
    monkeypatch.delenv(access.KEY_VARIABLE, raising=False)
    monkeypatch.setenv("no_proxy", "*")


def system(folder, target, table):
    folder.mkdir()
    ini = write_system(folder, dict.fromkeys(table.items(), 1), sections="[distortion-limit]\n0")
    record = {"source": "es", "target": target, "tokenise": True, "escape": True, "case": "lower"}
    Ini.read(ini).with_preprocessing(Preprocessing.from_json(record | {"version": 2})).write(ini)
    return ini


def test_libretranslatepy_gets_the_command_s_translations_until_sigterm(run, tmp_path):
    english = system(tmp_path / "en", "en", {"la": "the", "casa": "house"})
    french = system(tmp_path / "fr", "fr", {"la": "la", "casa": "maison"})
    texts = ["La casa", "la <b>casa</b> ñ & %s", "_Casa: {0}"]
    expected = run("translate", "-f", english, stdin="\n".join(texts)).stdout.splitlines()
    command = [sys.executable, "-m", "ldpt", "serve", "-f", english, "-f", french, "--port", "0"]
    environment = os.environ | {access.KEY_VARIABLE: "sesame"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            url = next(line for line in server.stderr if line.startswith("Serving")).split()[-1]
            assert url.startswith("http://127.0.0.1:")
            api = LibreTranslateAPI(url, api_key="sesame")
            assert [language["code"] for language in api.languages()] == ["en", "es", "fr"]
            assert [api.translate(text, "es", "en") for text in texts] == expected
            assert expected[0] == "The house" and api.translate("casa", "es", "fr") == "maison"

            # A request that has begun is answered, even after the watchdog of other commands.
            body = b"q=casa&source=es&target=en&api_key=sesame"
            with closing(HTTPConnection(url.removeprefix("http://"))) as late:
                headers = {"Content-Length": len(body), "Expect": "100-continue"}
                late.request("POST", "/translate?q=casa", headers=headers)
                late.sock.recv(1, socket.MSG_PEEK)
                server.terminate()
                with pytest.raises(subprocess.TimeoutExpired):
                    server.wait(1.5)
                late.send(body)
                assert json.load(late.getresponse()) == {"translatedText": "house"}
            assert (server.wait(60), server.stderr.read()) == (0, "")
        finally:
            server.kill()


def test_what_cannot_be_served_is_refused_at_the_start(run, tmp_path):
    def refusal(*options, status=1):
        return run("serve", "-f", ini, "--port", 0, *options, status=status).stderr

    ini = write_system(tmp_path, {("casa", "house"): 1})
    assert "does not state its languages" in refusal()
    assert "needs a key" in refusal("--host", "0.0.0.0", status=2)
    assert "does not go with" in refusal("--teacher", "t", "--no-teacher", status=2)
    assert "--port" in refusal("--port", 65536, status=2)
    (tmp_path / "key").write_text("\n")
    assert "must have one line" in refusal("--key-file", tmp_path / "key")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in refusal("--port", taken.getsockname()[1])


def test_a_key_file_wins_over_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv(access.KEY_VARIABLE, "other")
    (tmp_path / "key").write_bytes(b"sesame\r\n")
    assert (access.read_key(tmp_path / "key"), access.read_key(None)) == (b"sesame", b"other")
