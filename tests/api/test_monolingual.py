"""A sample in one language, for `adapt`, `rewrite` and `select`, on the demo's hidden music."""

import gzip
import shutil

import numpy as np
import polars as pl
import pytest

import ldpt

LANGUAGES = {"source": "es", "target": "en"}
QUICK = LANGUAGES | {"max_phrase_length": 2}
SIDES = [("in_domain_source", "es"), ("in_domain_target", "en")]


@pytest.fixture(scope="module")
def music(demo_corpora):
    return np.array((demo_corpora / "mix.domain").read_text().split()) == "music"


@pytest.fixture(scope="module")
def plain(demo_corpora, tmp_path_factory):
    output = tmp_path_factory.mktemp("plain") / "model"
    return ldpt.train(demo_corpora / "mix", output=output, lm_order=2, **QUICK)


def likeliest(model, phrase):
    return model.phrases.filter(source=phrase).sort("p_e_given_f").collect()["target"][-1]


def precision(scores, hidden):
    return hidden[scores.arg_sort(descending=True)[: hidden.sum()]].mean()


def language_model(model):
    return gzip.decompress((model.path / "lm.in-domain.arpa.gz").read_bytes()).decode()


@pytest.mark.parametrize(("option", "ending"), SIDES)
def test_either_side_adapts_the_tables_and_is_counted_in_none(
    demo_corpora, plain, music, tmp_path, option, ending
):
    text = tmp_path / "sample.txt"
    text.write_text((demo_corpora / f"seed.{ending}").read_text() + "\nzither\tzither\n")
    model = ldpt.adapt(demo_corpora / "mix", output=tmp_path / "m", **{option: text}, **QUICK)
    assert precision(model.sentences.collect()["log_odds"], music) > 0.8
    assert (likeliest(plain, "pistas"), likeliest(model, "pistas")) == ("runways", "tracks")
    for frame, count in (("phrases", "count_fe"), ("lexicon", "count")):
        before = getattr(plain, frame).select("source", "target", n=count).collect()
        after = getattr(model, frame).select("source", "target", n=f"base_{count}").collect()
        assert after.equals(before)
    assert ("\tzither zither" in language_model(model)) == (ending == "en")
    assert "\ttracks" in language_model(model)
    assert model.manifest.summary["held_out"] == "mix"
    ldpt.report(model, output=tmp_path / "report.html")


def test_each_domain_may_have_its_own_kinds_of_sample(run, demo_corpora, plain, tmp_path):
    samples = ["--in-domain", f"music={demo_corpora}/dev"]
    samples += ["--in-domain-source", f"music={demo_corpora}/seed.es"]
    samples += ["--in-domain-target", f"law={demo_corpora}/law.seed"]
    usual = ["-s", "es", "-t", "en", "--max-phrase-length", 2, "--no-lm", "-o", tmp_path / "m"]
    run("adapt", demo_corpora / "mix", *samples, *usual)
    labels = np.array((demo_corpora / "mix.domain").read_text().split())
    for name, roles in (("music", ["seed", "source-text"]), ("law", ["target-text"])):
        model = ldpt.load(tmp_path / "m" / name)
        assert precision(model.sentences.collect()["log_odds"], labels == name) > 0.85
        assert [given["role"] for given in model.manifest.inputs] == ["mix", *roles]


@pytest.mark.parametrize("with_corpus", [False, True])
@pytest.mark.parametrize(("option", "ending"), SIDES)
def test_either_side_rewrites_a_system(demo_corpora, plain, tmp_path, option, ending, with_corpus):
    given = {option: demo_corpora / f"seed.{ending}", "max_phrase_length": 2}
    corpus = demo_corpora / "mix" if with_corpus else None
    new = ldpt.rewrite(plain, output=tmp_path / "new", corpus=corpus, **given)
    assert new.manifest.summary["added"] == 0
    sums = new.phrases.group_by("source").agg(pl.sum("p_e_given_f")).collect()["p_e_given_f"]
    assert sums.is_between(0.1, 1).all()
    if with_corpus or ending == "en":  # the source alone cannot tell two translations apart
        assert likeliest(new, "pistas") == "tracks"
    else:
        relevance = dict(new.phrases.select("source", "relevance").collect().iter_rows())
        assert relevance["grabaciones"] > 3 * np.median([*relevance.values()])
    ini = (new.path / "moses.ini").read_text()
    assert (f"path={new.path}/lm.in-domain.arpa.gz order=4" in ini) == (
        with_corpus or ending == "en"
    )


def test_a_table_without_counts_needs_more_than_one_language(demo_corpora, tmp_path):
    (tmp_path / "table").write_text("pistas ||| tracks ||| 1 1 1 1\n")
    with pytest.raises(ldpt.InputError, match=r"(?s)has no counts.*--corpus"):
        ldpt.rewrite(
            tmp_path / "table", in_domain_target=demo_corpora / "seed.en", output=tmp_path / "new"
        )


@pytest.mark.parametrize("method", ["latent", "moore-lewis"])
def test_select_finds_the_language_of_an_untranslated_sample(demo_corpora, music, tmp_path, method):
    def scores(**sample):
        usual = {"output": tmp_path / "out", "force": True, "method": method, "count": 250}
        return ldpt.select(demo_corpora / "mix", **sample, **usual, **LANGUAGES).scores

    for name in ("mono.en", "mono.txt"):
        shutil.copy(demo_corpora / "seed.en", tmp_path / name)
    expected = scores(in_domain_target=tmp_path / "mono.txt")
    assert precision(expected, music) > 0.8
    for name in ("mono", "mono.en", "mono.txt"):
        assert scores(in_domain=tmp_path / name).equals(expected)


def test_the_sweep_holds_out_a_part_of_a_sample_in_one_language(demo_corpora, tmp_path):
    samples = {option: demo_corpora / f"seed.{ending}" for option, ending in SIDES}
    kept = ldpt.select(demo_corpora / "mix", output=tmp_path / "out", **samples, **LANGUAGES)
    assert kept.share in (0.05, 0.1)  # a twelfth of the mix is on music


def test_a_catalog_to_translate_is_a_source_sample(demo_corpora, tmp_path):
    def scores(sample):
        usual = {"output": tmp_path / "out", "force": True, "method": "moore-lewis", "count": 9}
        return ldpt.select(
            demo_corpora / "mix", in_domain_source=sample, **usual, **LANGUAGES
        ).scores

    lines = list(dict.fromkeys((demo_corpora / "seed.es").read_text().splitlines()))
    (tmp_path / "todo.txt").write_text("".join(f"{line}\n" for line in lines))
    entries = (f'msgid "{line}"\nmsgstr ""\n\n' for line in lines)
    (tmp_path / "todo.po").write_text(
        'msgid ""\nmsgstr "X-Source-Language: es"\n\n' + "".join(entries)
    )
    assert scores(tmp_path / "todo.po").equals(scores(tmp_path / "todo.txt"))


def test_text_under_the_wrong_option_is_pointed_out(demo_corpora, tmp_path, caplog):
    usual = {"output": tmp_path / "out", "method": "moore-lewis", "count": 9}
    ldpt.select(
        demo_corpora / "mix", in_domain_source=demo_corpora / "seed.en", **usual, **LANGUAGES
    )
    assert "Give it as --in-domain-target." in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "there is no sample of your domain"),
        (["--in-domain-source", "seed.es", "--preset", "paper"], "takes no sample in one language"),
        (["--in-domain-source", "seed.es", "--nnjm"], "--nnjm needs translated pairs"),
        (["--in-domain-source", "a=seed.es", "--in-domain", "seed"], "others have none"),
    ],
)
def test_samples_that_cannot_work_are_refused(
    run, demo_corpora, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(demo_corpora)
    usual = ["-s", "es", "-t", "en", "-o", tmp_path / "m"]
    assert message in run("adapt", "mix", *usual, *arguments, status=2).stderr
