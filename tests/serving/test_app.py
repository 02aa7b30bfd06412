"""The endpoints, in this process, before a translator whose answers show their questions."""

import asyncio
import threading

import httpx
import pytest

import ldpt
from ldpt.serving import batching, fields
from ldpt.serving.app import application
from ldpt.serving.language_pairs import LanguagePairs

PAIR = {"source": "en", "target": "fr"}
KEYED = PAIR | {"api_key": "sésame"}


class Shouter:
    def __init__(self, source="en", target="fr"):
        self.languages, self.learnt, self.batches = (source, target), {}, []
        self.is_busy, self.may_answer = threading.Event(), threading.Event()
        self.may_answer.set()

    def translate(self, sentences):
        self.batches.append(sentences)
        self.is_busy.set()
        assert self.may_answer.wait(60)
        if "long" in sentences:
            raise ldpt.InputError("sentences", 1, "the line is too long", "Split it.")
        if "private" in sentences:
            raise KeyError(sentences)
        return [self.learnt.get(text, text.upper()) for text in sentences]

    def learn(self, source, target):
        self.learnt[source] = target


def client(*translators, key=None):
    """It calls the application directly, and opens no socket."""
    app = application(LanguagePairs(translators or [Shouter()]), key and key.encode())
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost:5000")


def ask(server, path="/translate", method="POST", **request):
    response = asyncio.run(server.request(method, path, **request))
    return response.status_code, response.json()


@pytest.mark.parametrize(
    "request_",
    [
        {"json": PAIR | {"q": "é a", "api_key": None}},
        {"data": PAIR | {"q": "é a", "api_key": ""}},
        {"content": "source=en&target=fr&q=é a".encode()},
        {"files": {name: (None, text) for name, text in (PAIR | {"q": "é a"}).items()}},
        {"params": PAIR | {"q": "é a"}},
    ],
    ids=["json", "form", "curl", "multipart", "query"],
)
def test_the_fields_come_in_every_form(request_):
    assert ask(client(), **request_) == (200, {"translatedText": "É A"})


def test_a_list_gives_lists():
    request = {"q": ["a", "", "b"], "source": "auto", "target": "fr", "alternatives": 2}
    assert ask(client(), json=request)[1] == {
        "translatedText": ["A", "", "B"],
        "detectedLanguage": [{"confidence": 0, "language": "en"}] * 3,
        "alternatives": [[], [], []],
    }


def test_html_reaches_the_model_as_words_and_comes_back_escaped():
    sent = '<a title="&quot;">caf&eacute;&#39;s</a>&nbsp;&lt;<script>a<b&&"&eacute;"</script>'
    seen = sent.replace("caf&eacute;&#39;s", "café's")
    (model := Shouter()).learn(seen, f"{seen} R&D < 1")
    _, answer = ask(client(model), json=PAIR | {"q": sent, "format": "html"})
    assert answer == {"translatedText": f"{seen} R&amp;D &lt; 1"}


def test_each_pair_is_listed_and_asked_by_the_codes_of_libretranslate():
    models = [Shouter("en_US", code) for code in ("pt", "pt_BR", "zh_TW")] + [Shouter("de", "pt")]
    server = client(*models)
    _, listed = ask(server, "/languages", "GET")
    assert [language["code"] for language in listed] == ["de", "en", "pt", "pt-BR", "zh-Hant"]
    assert listed[1] == {"code": "en", "name": "English", "targets": ["pt", "pt-BR", "zh-Hant"]}
    for target in ("pt", "pt-BR", "pt-AO", "zh-Hant", "zh-Hans"):
        ask(server, json={"q": target, "source": "en", "target": target})
    assert ask(server, json={"q": "a", "source": "auto", "target": "pt"})[0] == 400
    assert [m.batches for m in models] == [[["pt"], ["pt-AO"]], [["pt-BR"]], [["zh-Hant"]], []]
    with pytest.raises(ldpt.SettingsError, match="two models translate from en into fr"):
        client(Shouter(), Shouter("en", "fr_FR"))


async def endless():
    while True:
        yield b"q" * 4096


@pytest.mark.parametrize(
    ("request_", "status", "message"),
    [
        ({"json": PAIR}, 400, "q is missing"),
        ({"json": {"q": "a", "source": "en"}}, 400, "target is missing"),
        ({"json": PAIR | {"q": ["a", 1]}}, 400, "must be a text"),
        ({"json": PAIR | {"q": "a", "target": "de"}}, 400, "The pairs are: en to fr"),
        ({"json": PAIR | {"q": "a", "target": "?" * 999}}, 400, "is not served"),
        ({"json": PAIR | {"q": "a", "format": "pdf"}}, 400, "text or html"),
        ({"json": PAIR | {"q": ["a"] * 501}}, 400, "501 texts, but the limit is 500"),
        ({"json": PAIR | {"q": ["a" * 10_001] * 2}}, 400, "the limit is 20,000"),
        ({"json": ["q"]}, 400, "neither"),
        ({"content": b"q=%ff"}, 400, "UTF-8"),
        ({"files": {"q": ("a.txt", b"a")}}, 400, "neither"),
        ({"content": b"[" * 9999, "headers": {"content-type": "application/json"}}, 400, "neither"),
        ({"content": b'{"q": "\\ud800"}', "headers": {"content-type": "text/json"}}, 400, "half"),
        ({"content": b"q" * (fields.MAX_BODY_BYTES + 1)}, 413, "262,144 bytes"),
        ({"content": endless()}, 413, "262,144 bytes"),
        ({"json": PAIR | {"q": "a"}, "headers": {"host": "a.example:5000"}}, 403, "need a key"),
        ({"data": PAIR | {"q": "a"}, "headers": {"origin": "http://a.example"}}, 403, "need a key"),
        ({"path": "/learn", "json": KEYED | {"q": "a", "s": "b"}}, 403, "Learning needs a key"),
        ({"path": "/detect"}, 404, "Not Found"),
        ({"method": "GET"}, 405, "Not Allowed"),
    ],
)
def test_a_refusal_says_why_and_never_reaches_the_model(request_, status, message):
    found, answer = ask(client(model := Shouter()), **request_)
    assert found == status and list(answer) == ["error"] and message in answer["error"]
    assert not (model.batches or model.learnt)


@pytest.mark.parametrize("path", ["/learn", "/suggest"])
def test_with_a_key_each_post_needs_it_and_a_correction_counts_at_once(path):
    server, behind_a_proxy = client(key="sésame"), {"host": "mt.example"}
    for wrong in ({}, {"api_key": "sesame"}, {"api_key": 1}):
        for own in (path, "/translate"):
            assert ask(server, own, json=PAIR | wrong | {"q": "b", "s": "lost"})[0] == 403
    assert ask(server, path, data=KEYED | {"q": "a", "s": "un"}) == (200, {"success": True})
    _, answer = ask(server, json=KEYED | {"q": ["a", "b"]}, headers=behind_a_proxy)
    assert answer == {"translatedText": ["un", "B"]}
    assert ask(server, "/health", "GET") == (200, {"status": "ok"})


def behind_a_busy_model(texts):
    """The model's batches after the first, and the answers to requests that came during that."""

    async def crowd():
        model.may_answer.clear()
        first = asyncio.create_task(server.post("/translate", json=PAIR | {"q": "first"}))
        await asyncio.to_thread(model.is_busy.wait)
        posts = (server.post("/translate", json=PAIR | {"q": text}) for text in texts)
        waiting = asyncio.gather(*posts)
        for _ in range(100):  # turns of the loop, in which they all reach the queue
            await asyncio.sleep(0)
        assert (await server.get("/health")).status_code == 200
        model.may_answer.set()
        await first
        return await waiting

    server = client(model := Shouter())
    responses = asyncio.run(crowd())
    return model.batches[1:], [r.json().get("translatedText", r.status_code) for r in responses]


def test_waiting_requests_share_a_batch_and_each_gets_its_own_answer():
    batches, answers = behind_a_busy_model(["a", ["b", "c"], "d", ["a"]])
    assert batches == [["a", "b", "c", "d", "a"]] and answers == ["A", ["B", "C"], "D", ["A"]]


def test_a_fault_fails_only_its_request_and_its_text_is_not_logged(caplog):
    assert behind_a_busy_model(["a", "long", "b", "private", "c"])[1] == ["A", 400, "B", 500, "C"]
    assert "failed with KeyError" in caplog.text and "private" not in caplog.text


@pytest.mark.parametrize(("limit", "most"), [("REQUESTS", 2), ("CHARACTERS", 5)])
def test_a_full_queue_refuses(monkeypatch, limit, most):
    monkeypatch.setattr(batching, f"MAX_WAITING_{limit}", most)
    assert behind_a_busy_model(["aa", "bb", "cc"]) == ([["aa", "bb"]], ["AA", "BB", 429])
