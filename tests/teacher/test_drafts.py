"""Another translator's drafts, through files."""

import shutil
import subprocess
from functools import partial

import pytest
import sacrebleu

import ldpt
from ldpt.runtime.errors import LdptError
from ldpt.teacher.joining import Joining, Way

QUICK = {"source": "es", "target": "en", "no_osm": True, "no_tune": True, "threads": 1}


def lines(folder, name, count=100):
    return (folder / name).read_text("utf-8").splitlines()[:count]


def dev_of(folder):
    return list(zip(lines(folder, "dev.es"), lines(folder, "dev.en"), strict=True))


def bleu(folder, translations):
    return sacrebleu.corpus_bleu(translations, [lines(folder, "test.en")], force=True).score


@pytest.fixture(scope="module")
def taught(demo_corpora, tmp_path_factory):
    """A model of another domain, which has seen perfect drafts."""
    folder = demo_corpora
    return ldpt.adapt(
        folder / "mix",
        in_domain=folder / "law.seed",
        dev=dev_of(folder),
        dev_drafts=lines(folder, "dev.en"),
        output=tmp_path_factory.mktemp("taught") / "model",
        source="es",
        target="en",
        no_osm=True,
        threads=1,
    ).path


def test_good_drafts_are_taken_however_they_are_saved(run, taught, demo_corpora, tmp_path):
    sources, drafts = lines(demo_corpora, "test.es"), lines(demo_corpora, "test.en")
    (tmp_path / "drafts").write_text("\r\n".join([*drafts, "", ""]), "utf-8-sig")
    found = run(
        "translate", "-f", taught, "--drafts", tmp_path / "drafts", stdin="\n".join(sources)
    )
    alone = ldpt.translate(sources, config=taught)
    assert bleu(demo_corpora, found.stdout.splitlines()) > 99.9 > bleu(demo_corpora, alone)
    assert ldpt.translate(sources[:2], config=taught, drafts=["", " "]) == alone[:2]
    written = [draft.capitalize().replace(" .", ".") for draft in drafts]
    assert ldpt.translate(sources, config=taught, drafts=written) == drafts


def test_the_drafts_of_other_sentences_are_ignored(taught, demo_corpora):
    sources, others = lines(demo_corpora, "test.es"), lines(demo_corpora, "law.seed.en")
    alone = ldpt.translate(sources, config=taught)
    assert ldpt.translate(sources, config=taught, drafts=others) == alone


def test_a_wrong_number_of_lines_is_refused(taught, demo_corpora, tmp_path):
    with pytest.raises(LdptError, match=r"it has 1 lines?, but sentences has 2 sentences"):
        ldpt.translate(["uno", "dos"], config=taught, drafts=["one"])
    with pytest.raises(LdptError, match=r"it has 2 lines, but .* has 100 sentences"):
        ldpt.tune(dev_of(demo_corpora), config=taught, dev_drafts=["one", "two"])
    with pytest.raises(LdptError, match="drafts of one dev set"):
        ldpt.adapt(demo_corpora / "mix", in_domain=demo_corpora / "seed", dev_drafts=["one"],
                   output=tmp_path / "m", source="es", target="en")  # fmt: skip


def test_a_tiny_dev_set_is_refused_before_any_work(demo_corpora, tmp_path, monkeypatch):
    monkeypatch.setattr("ldpt.api.adapt._build", None)
    with pytest.raises(LdptError, match="at least 20 usable pairs"):
        ldpt.adapt(demo_corpora / "mix", in_domain=demo_corpora / "seed", dev=[("uno", "one")],
                   dev_drafts=["one"], output=tmp_path / "m", source="es", target="en")  # fmt: skip


def test_a_line_without_words_takes_no_words_from_a_draft(demo_corpora, tmp_path):
    pairs, model = dev_of(demo_corpora), tmp_path / "m"
    ldpt.adapt(pairs, in_domain=pairs[:9], output=model, raw=True, **QUICK)
    Joining(languages=("es", "en"), with_drafts=Way()).write(model)
    sources, drafts = ["", "...", "%s", "%s : %d"], ["Stray", "Stray", "Stray %s", "%s: %d"]
    assert ldpt.translate(sources, config=model, drafts=drafts) == ["", "...", "%s", "%s: %d"]


def test_what_a_model_gains_later_is_recorded_or_said_to_stay(demo_corpora, tmp_path, caplog):
    pairs, model, both = dev_of(demo_corpora), tmp_path / "m", tmp_path / "both"
    tuning = {"dev_drafts": [e for _, e in pairs[:30]], "rounds": 0, "threads": 1}
    adapt = partial(ldpt.adapt, pairs[40:], in_domain=pairs[30:40], output=model, **QUICK)
    adapt()
    ldpt.tune(pairs[:30], config=model, **tuning)
    assert "drafts" in ldpt.Model(model).manifest.summary["joining"]
    ldpt.learn(model, pairs[:1])
    ldpt.combine([model, model], output=both, threads=1)
    assert f"The corrections of {model} are not carried over" in caplog.text
    assert f"The other translator of {model} is not carried over" in caplog.text
    ldpt.tune(pairs[:30], config=both, **tuning)
    assert "lacks the word tables" in caplog.text
    adapt(force=True)
    assert not (model / "teacher.json").exists()


def test_a_model_that_has_seen_no_drafts_says_what_to_run(demo):
    with pytest.raises(LdptError, match="has not learnt how far to trust") as error:
        ldpt.translate(["uno"], config=demo / "model", drafts=["one"])
    assert "--dev-drafts" in error.value.fix


@pytest.mark.parametrize("kind", ["shuffled", "apertium"])
def test_bad_drafts_do_no_harm(demo, tmp_path, kind):
    def drafts(part):
        if kind == "shuffled":
            return lines(demo, f"{part}.en")[::-1]
        text = "\n".join(lines(demo, f"{part}.es"))
        command = ["apertium", "-u", "spa-eng"]
        return subprocess.run(command, input=text, capture_output=True, text=True).stdout.split(
            "\n"
        )

    if kind == "apertium" and not (shutil.which("apertium") and any(drafts("dev"))):
        pytest.skip("needs Debian's apertium-eng-spa")
    ldpt.export(demo / "model", output=(model := tmp_path / "model"))
    ldpt.tune(dev_of(demo), config=model, dev_drafts=drafts("dev"), rounds=0, threads=1)
    sources = lines(demo, "test.es")
    joined = ldpt.translate(sources, config=model, drafts=drafts("test"))
    one_word = 0.3
    assert bleu(demo, joined) >= bleu(demo, ldpt.translate(sources, config=model)) - one_word
    assert bleu(demo, joined) > bleu(demo, drafts("test")[:100]) + 10
