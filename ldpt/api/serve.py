"""`ldpt serve`: models behind LibreTranslate's HTTP API."""

from collections.abc import Sequence

from ldpt.api.translate import Translator
from ldpt.corpus.options import Corpus
from ldpt.decode import settings
from ldpt.runtime.errors import InputError, SettingsError, needs_extra
from ldpt.runtime.files import Paths, StrPath, as_paths
from ldpt.runtime.progress import log


def serve(
    configs: Paths,
    *,
    host: str = "127.0.0.1",
    port: int = 5000,
    key_file: StrPath | None = None,
    stack: int = settings.STACK,
    glossary: Paths = (),
    tm: Corpus | Sequence[Corpus] = (),
    protect: str | Sequence[str] = (),
    teacher: StrPath | None = None,
    no_teacher: bool = False,
    threads: int | None = None,
) -> None:
    """Answer LibreTranslate's clients with a model for each language pair, until SIGTERM.

    The key is the line of `key_file`, or else the environment's `LDPT_API_KEY`. Learning needs one,
    and so does any `host` but loopback. Port 0 takes a free one. The other arguments are those of
    `translate`, and hold for every model.
    """
    with needs_extra("serve", "serving"):
        from ldpt.serving import access, app, language_pairs, server

    settings.check_range("--port", port, 0, 65535)
    if not as_paths(configs):
        raise SettingsError("there is no model to serve", "Give one or more.")
    key, translators = access.read_key(key_file), list[Translator]()
    with server.listening(host, port, has_key=key is not None) as listener:
        for config in as_paths(configs):
            translator = Translator(
                config,
                stack=stack,
                glossary=glossary,
                tm=tm,
                protect=protect,
                teacher=teacher,
                no_teacher=no_teacher,
                threads=threads,
            )
            if not all(translator.languages):
                cause = "the model does not state its languages, by which clients ask for it"
                raise InputError(config, None, cause, "Build it with -s and -t.")
            translators.append(translator)
        pairs = language_pairs.LanguagePairs(translators)
        log.info("Serving %s at %s", pairs, server.url_of(listener))
        server.run(app.application(pairs, key), listener)
