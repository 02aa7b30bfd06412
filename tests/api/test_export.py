"""The exports for neural systems and translators. Moses text is tested with import."""

import csv
import math
import shutil
from itertools import groupby

import polars as pl
import pytest
from moses_text import text

import ldpt


@pytest.fixture(scope="module")
def exported(demo, tmp_path_factory):
    formats = ["weights", "marian", "sockeye", "glossary"]
    return ldpt.export(demo / "model", output=tmp_path_factory.mktemp("export"), format=formats)


def test_there_is_a_weight_above_zero_for_each_line(demo, exported):
    weights = [float(line) for line in text(exported / "weights.txt").splitlines()]
    stored = ldpt.load(demo / "model").sentences.collect()["weight"]
    assert len(weights) == text(demo / "mix.es").count("\n")
    assert weights == pytest.approx(stored.to_list(), abs=2e-6)
    assert 0 < min(weights) <= max(weights) <= 1


@pytest.mark.parametrize("form", ["stem", "tsv"])
def test_blank_lines_that_end_a_corpus_get_weights_which_train_reads_back(
    demo_corpora, tmp_path, form
):
    mix = []
    for name, blank_lines in (("law.seed", 2), ("test", 1)):
        texts = {end: text(demo_corpora / f"{name}.{end}") for end in ("es", "en", "align")}
        if form == "tsv":
            rows = zip(*map(str.splitlines, texts.values()), strict=True)
            texts = {"tsv": "".join("\t".join(row) + "\n" for row in rows)}
        for end, lines in texts.items():
            (tmp_path / f"{name}.{end}").write_text(lines + "\n" * blank_lines)
        mix.append(tmp_path / (f"{name}.tsv" if form == "tsv" else name))
    usual = {"source": "es", "target": "en", "no_lm": True, "max_phrase_length": 1}
    seed = demo_corpora / "seed"
    model = ldpt.adapt(mix, in_domain=seed, iterations=1, output=tmp_path / "model", **usual)
    file = ldpt.export(model, output=tmp_path / "export", format="weights") / "weights.txt"

    rows = model.sentences.collect()["weight"].to_list()
    wanted = [*rows[:150], 1e-6, 1e-6, *rows[150:], 1e-6]
    assert [float(line) for line in text(file).splitlines()] == pytest.approx(wanted, abs=1e-7)
    from_file, from_rows = (
        ldpt.train(mix, weights=weights, output=tmp_path / name, **usual).phrases.collect()
        for name, weights in (("file", file), ("rows", rows))
    )
    assert from_file["count_fe"].to_list() == pytest.approx(from_rows["count_fe"], abs=1e-4)


def test_the_lexicons_hold_the_adapted_word_table(demo, exported):
    marian = text(exported / "lexicon.marian").splitlines()
    assert sorted(marian) == sorted(text(demo / "model/lex.f2e").splitlines())
    sockeye = [line.split("\t") for line in text(exported / "lexicon.sockeye").splitlines()]
    sources = [source for source, _ in groupby(row[0] for row in sockeye)]
    assert len(sources) == len(set(sources))
    wanted = {
        (f.replace("NULL", "<eps>"), e): float(p)
        for e, f, p in map(str.split, marian)
        if e != "NULL"
    }
    assert {(f, e): math.exp(float(p)) for f, e, p in sockeye} == pytest.approx(wanted, abs=1e-6)


def test_the_glossary_has_the_domains_own_translations(demo, exported):
    terms = pl.read_csv(exported / "glossary.csv")
    seed = text(demo / "seed.es")
    assert (terms["target"] != terms["general"]).any()
    assert all(source in seed for source in terms["source"].head(10))


def test_a_spreadsheet_shows_the_glossary_as_text(tmp_path):
    lines = [f"w{k} ||| v{k} ||| 1 1 1 1 ||| 0-0 ||| 50 50 50\n" for k in range(10)]
    (tmp_path / "table").write_text("".join(lines))
    seed = [("=sum(a)", "@l&apos;x,y", "0-0"), ("-b", "+c", "0-0")] * 10
    model = ldpt.rewrite(tmp_path / "table", in_domain=seed, output=tmp_path / "model")
    file = ldpt.export(model, output=tmp_path / "export", format="glossary") / "glossary.csv"
    assert file.read_bytes().startswith(b"\xef\xbb\xbfsource,target,")
    rows = list(csv.reader(text(file).splitlines()))[1:]
    assert sorted(row[:2] for row in rows) == [["'-b", "'+c"], ["'=sum(a)", "'@l'x,y"]]


def test_a_copied_model_exports_an_ini_for_the_new_folder(demo, tmp_path):
    shutil.copytree(demo / "model", tmp_path / "copy")
    folder = ldpt.export(tmp_path / "copy", output=tmp_path / "export", top=2)
    assert text(folder / "moses.ini") == text(demo / "model/moses.ini").replace(
        f"{demo}/model/", ""
    )


@pytest.mark.parametrize("format", ["weights", "marian", "glossary"])
def test_a_model_that_lacks_what_is_asked_for_says_so(tmp_path, run, format):
    (tmp_path / "table").write_text("a ||| x ||| 1 1 1 1\n")
    model = ldpt.import_(tmp_path / "table", output=tmp_path / "model").path
    said = run("export", model, "--format", format, "-o", tmp_path / "export", status=1).output
    assert "this model from `ldpt import` has no" in said
    assert not (tmp_path / "export").exists()


UNIT = '<trans-unit id="1"><source>Open <g id="1">the</g> caf&#233;</source></trans-unit>'
FILTERED = {
    "a.po": 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\n'
    'msgid "Sa_ve"\nmsgstr ""\n\nmsgid "Open "\n"the\\tcafé"\nmsgstr ""\n\n'
    'msgid "file"\nmsgid_plural "\\nfiles"\nmsgstr[0] ""\nmsgstr[1] ""\n',
    "a.xlf": '<xliff version="1.2"><file source-language="en" target-language="es">'
    f"<body>{UNIT}</body></file></xliff>",
}


@pytest.mark.parametrize("name", FILTERED)
def test_a_model_filtered_by_a_file_translates_it_as_the_whole_one_does(tmp_path, name):
    words = {"save": "guardar", "open": "abrir", "the": "el", "café": "bar", "files": "archivos"}
    pairs = [(*pair, "0-0") for pair in (words | {"file": "archivo", "msgid": "nada"}).items()]
    pairs += [("open the", "abre este", "0-0 1-1")] * 3
    model = ldpt.train(pairs, output=tmp_path / "m", source="en", target="es", raw=True)
    (file := tmp_path / name).write_text(FILTERED[name], "utf-8")
    small = ldpt.export(model, output=tmp_path / "small", filter=file)
    whole, filtered = tmp_path / f"whole-{name}", tmp_path / f"filtered-{name}"
    ldpt.translate_file(file, config=model.path, output=whole)
    ldpt.translate_file(file, config=small, output=filtered)
    assert text(filtered) == text(whole) and "bar" in text(whole)
    assert "nada" not in text(small / "phrase-table.gz")
