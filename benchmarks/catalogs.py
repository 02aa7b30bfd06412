"""Translating a program's catalog: BLEU, damage, the seed's memory and a glossary.

A task is a folder with the catalogs mix/*, NAME.seed.po, NAME.dev.po and NAME.test.po. `split`
makes one from a folder of compiled catalogs, such as /usr/share/locale/de/LC_MESSAGES. Damage is
counted with this file's own patterns and with gettext's msgfmt, and not with ldpt's.
"""

import copy
import csv
import random
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import click
import polib
import sacrebleu

import ldpt

MIX = "audacity bash coreutils evince gedit gettext-tools gimp20 git gtk30 nautilus tar wget"
SEED, DEV, TERMS = 600, 200, 20
_PRINTF = re.compile(r"%%|%[-+#0]*\d*(?:\.\d+)?[lhz]*[sdiufgxc]")
_SYNTAX = re.compile(rf"{_PRINTF.pattern}|</?\w+[^<>]*>|\{{\w+\}}|\n")
_KEY = re.compile(r"\(_\w\)|_(?=\w)")


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("locale", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("task", type=click.Path(path_type=Path))
@click.option("--domain", default="geany", help="The catalog to split into seed, dev and test.")
def split(locale: Path, task: Path, domain: str) -> None:
    """Make the folder TASK from the .mo files in LOCALE."""
    (task / "mix").mkdir(parents=True)
    for file in filter(Path.exists, (locale / f"{name}.mo" for name in MIX.split())):
        shutil.copy(file, task / "mix")
    catalog = polib.mofile(str(locale / f"{domain}.mo"))
    fields = "msgid", "msgctxt", "msgstr", "msgid_plural", "msgstr_plural"
    entries = [
        polib.POEntry(**{name: getattr(entry, name) for name in fields})
        for entry in sorted(catalog, key=lambda entry: (entry.msgid, entry.msgctxt or ""))
        if entry.msgid != "translator-credits"
    ]
    random.Random(1).shuffle(entries)
    parts = {"seed": entries[:SEED], "dev": entries[SEED:][:DEV], "test": entries[SEED + DEV :]}
    for name, part in parts.items():
        _save(part, catalog.metadata, task / f"{domain}.{name}.po")


@main.command()
@click.argument("task", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("language")
@click.argument("work", type=click.Path(path_type=Path))
def measure(task: Path, language: str, work: Path) -> None:
    """Build, tune and test a system from English into LANGUAGE. What WORK has is used again."""
    work.mkdir(exist_ok=True)
    seed, test = (polib.pofile(str(_part(task, name))) for name in ("seed", "test"))
    config = _adapted(task, language, work / "model")
    translator = ldpt.Translator(config, threads=1)
    filled = _filled(translator, test, work)
    single = [k for k, entry in enumerate(test) if not entry.msgid_plural]
    sources, references = ([getattr(test[k], n) for k in single] for n in ("msgid", "msgstr"))
    systems = {"now": [filled[k].msgstr for k in single]}
    systems["without the memory"] = ldpt.translate(sources, config=config, no_tm=True, threads=1)
    for name, translations in systems.items():
        print(f"{name}: {_scores(sources, translations, references, language)}")

    checked = subprocess.run(
        ["msgfmt", "-c", "--use-fuzzy", "-o", work / "out.mo", work / "out.po"], capture_output=True
    )
    empty = sum(not (entry.msgstr or any(entry.msgstr_plural.values())) for entry in filled)
    flagged = sum("c-format" in entry.flags for entry in filled)
    print(f"left empty: {empty} of {len(filled)}")
    print(f"msgfmt -c with {flagged} c-format flags: exit status {checked.returncode}")
    pairs = zip(seed, _filled(translator, seed, work), strict=True)
    same = sum((a.msgstr, a.msgstr_plural) == (b.msgstr, b.msgstr_plural) for a, b in pairs)
    print(f"seed messages that come back exactly: {same} of {len(seed)}")

    terms = _glossary(work / "model", sources, work / "terms.csv")
    forced = _filled(ldpt.Translator(config, glossary=work / "terms.csv", threads=1), test, work)
    for name, found in (("without", systems["now"]), ("with", [forced[k].msgstr for k in single])):
        uses = [
            _plain(translation).count(target) >= count
            for source, translation in zip(sources, found, strict=True)
            for term, target in terms.items()
            if (count := _words(source).count(term))
        ]
        print(f"{len(terms)} terms, {name} the glossary: {sum(uses)} of {len(uses)} uses obeyed")


def _part(task: Path, name: str) -> Path:
    return next(task.glob(f"*.{name}.po"))


def _save(entries: list[polib.POEntry], metadata: dict[str, str], file: Path) -> None:
    catalog = polib.POFile()
    catalog.metadata = metadata
    catalog.extend(entries)
    catalog.save(str(file))


def _adapted(task: Path, language: str, model: Path) -> Path:
    if not model.exists():
        samples = {"in_domain": _part(task, "seed"), "dev": _part(task, "dev")}
        reading = {"raw": True, "source": "en", "target": language}
        ldpt.adapt(sorted((task / "mix").iterdir()), output=model, threads=1, **samples, **reading)
    return model


def _filled(translator: ldpt.Translator, catalog: polib.POFile, work: Path) -> polib.POFile:
    """The catalog emptied, with c-format flags as xgettext would set them, and translated."""
    entries = copy.deepcopy(list(catalog))
    for entry in entries:
        entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
        text = entry.msgid_plural or entry.msgid
        entry.flags = ["c-format"] * ("%" in text and "%" not in _PRINTF.sub("", text))
    _save(entries, catalog.metadata, work / "todo.po")
    translator.translate_file(work / "todo.po", output=work / "out.po", force=True)
    return polib.pofile(str(work / "out.po"))


def _scores(sources: list[str], found: list[str], references: list[str], language: str) -> str:
    tokenize = "char" if language in ("ja", "zh", "th") else "13a"

    def bleu(pattern: str) -> float:
        ours, theirs = ([re.sub(pattern, "", " ".join(t.split())) for t in texts] for texts in both)
        return sacrebleu.corpus_bleu(ours, [theirs], tokenize=tokenize).score

    def damaged(pattern: re.Pattern[str], view: Callable[[list[str]], object]) -> str:
        pairs = [(s, t) for s, t in zip(sources, found, strict=True) if pattern.search(s)]
        wrong = sum(view(pattern.findall(s)) != view(pattern.findall(t)) for s, t in pairs)
        return f"{wrong} of {len(pairs)}"

    both = found, references
    return (
        f"BLEU {bleu('$'):.2f} ({bleu(_KEY.pattern):.2f} without menu keys); damaged: "
        f"printf {damaged(_PRINTF, list)}, any placeholder, tag or line break "
        f"{damaged(_SYNTAX, sorted)}, menu keys {damaged(_KEY, len)}"
    )


def _plain(text: str) -> str:
    return _KEY.sub("", text).lower().replace("’", "'")


def _words(text: str) -> list[str]:
    """The words that stand by themselves, and not in a compound, a path or a placeholder."""
    return re.findall(r"(?<![\w{/.<-])[a-z]+(?![\w}-]|\.\w)", _plain(text))


def _glossary(model: Path, sources: list[str], file: Path) -> dict[str, str]:
    """The commonest long words, each with a translation that is not the model's first choice."""
    terms: dict[str, str] = {}
    for word, _ in Counter(w for text in sources for w in _words(text)).most_common():
        if len(word) > 5 and len(terms) < TERMS:
            first, *others = [*map(_plain, ldpt.lookup(model, word)["target"]), ""]
            unlike = (t for t in others if t.isalpha() and t not in first and first not in t)
            if target := next(unlike, None):
                terms[word] = target
    with file.open("w", encoding="utf-8", newline="") as sink:
        csv.writer(sink).writerows([("source", "target"), *terms.items()])
    return terms


if __name__ == "__main__":
    main()
