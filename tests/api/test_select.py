import gzip
import json
import shutil

import corpus_files
import numpy as np
import polars as pl
import pytest

import ldpt
from ldpt.runtime.errors import InputError, SettingsError

LANGUAGES = {"source": "es", "target": "en"}


def lines(path):
    return path.read_text().splitlines()


@pytest.fixture
def select(demo_corpora, tmp_path):
    def call(corpus=demo_corpora / "mix", **options):
        usual = {"in_domain": demo_corpora / "seed", "output": tmp_path / "out", "force": True}
        return ldpt.select(corpus, **(usual | LANGUAGES | options))

    return call


@pytest.fixture
def music(demo_corpora):
    return np.array(lines(demo_corpora / "mix.domain")) == "music"


def precision(selection, music):
    return music[selection.scores.arg_sort(descending=True)[: music.sum()]].mean()


@pytest.mark.parametrize("method", ["latent", "moore-lewis"])
def test_the_hidden_domain_is_kept_in_the_order_of_the_input(select, demo_corpora, music, method):
    selection = select(method=method, count=250)
    assert precision(selection, music) > 0.95
    best = np.sort(np.argsort(-selection.scores.to_numpy(), kind="stable")[:250])
    for ending in ("es", "en", "align"):
        given = lines(demo_corpora / f"mix.{ending}")
        assert lines(selection.path / f"selected.{ending}") == [given[k] for k in best]
    assert (selection.corpus.name, selection.count, selection.share) == (
        "selected",
        250,
        250 / 3000,
    )
    assert selection.sweep.is_empty()


@pytest.mark.parametrize("method", ["latent", "moore-lewis"])
def test_neither_links_nor_a_translated_sample_are_needed(
    select, demo_corpora, tmp_path, music, method
):
    for name in ("mix.es", "mix.en", "seed.es"):
        shutil.copy(demo_corpora / name, tmp_path)
    selection = select(tmp_path / "mix", in_domain=tmp_path / "seed", method=method, share=0.1)
    assert precision(selection, music) > 0.8  # chance is 0.08
    assert sorted(p.name for p in selection.path.glob("selected.*")) == [
        "selected.en",
        "selected.es",
    ]


@pytest.mark.parametrize("held_out", ["dev", None])
def test_the_sweep_proposes_a_cut_near_the_hidden_share(select, demo_corpora, held_out):
    selection = select(dev=held_out and demo_corpora / held_out)
    assert selection.sweep["share"].to_list() == [0, 0.025, 0.05, 0.1, 0.2, 0.4, 1]
    assert selection.sweep["pairs"].to_list() == [0, 75, 150, 300, 600, 1200, 3000]
    assert selection.count == selection.sweep.sort("perplexity")["pairs"][0]
    assert selection.share in (0.05, 0.1)  # a twelfth of the mix is on music


def test_a_threshold_read_off_the_summary_gives_the_same_cut(run, demo_corpora, tmp_path):
    usual = ["select", demo_corpora / "mix", "--in-domain", demo_corpora / "seed", "--json"]
    usual += ["-s", "es", "-t", "en", "--method", "moore-lewis"]
    first = json.loads(run(*usual, "-o", tmp_path / "a", "--share", "5%").stdout)
    second = json.loads(run(*usual, "-o", tmp_path / "b", "--threshold", first["threshold"]).stdout)
    assert first["count"] == second["count"] == 150
    assert lines(tmp_path / "a/scores.txt") == lines(tmp_path / "b/scores.txt")


def test_corpora_are_joined_and_a_skipped_line_keeps_its_place_in_the_scores(select):
    first, second = [("La pista", "The track"), ("", "nothing")], [("el juez", "the judge")]
    selection = select([first, second], share=1, case="lower")
    assert lines(selection.path / "scores.txt")[1] == "-inf"
    assert selection.scores.is_finite().to_list() == [True, False, True]
    assert lines(selection.path / "selected.es") == ["La pista", "el juez"]


def test_links_with_a_line_missing_are_refused(select, demo_corpora, tmp_path):
    for ending in ("es", "en"):
        shutil.copy(demo_corpora / f"dev.{ending}", tmp_path)
    (tmp_path / "dev.align").write_text("0-0\n" * 99)
    with pytest.raises(InputError, match=r"dev\.align: it has 99 lines, but the text has 100"):
        select(tmp_path / "dev", share=0.5)
    assert not (tmp_path / "out").exists()


def test_a_sample_too_small_to_sweep_on_asks_for_a_cut(select):
    with pytest.raises(InputError, match="Give --dev, or choose the cut"):
        select(in_domain=[("la pista", "the track")])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"share": 10}, "from 0 to 1"),
        ({"share": 0.1, "count": 5}, "only one"),
        ({"words": 5, "count": 5}, "only one"),
        ({"words": -1}, "cannot be -1"),
        ({"count": -1}, "cannot be -1"),
        ({"threshold": float("nan")}, "must be a number"),
        ({"method": "best"}, "latent, moore-lewis"),
    ],
)
def test_a_cut_that_cannot_work_is_refused(select, options, message):
    with pytest.raises(SettingsError, match=message):
        select(**options)


def pairs_of(stem):
    return list(
        zip(*(lines(stem.with_name(f"{stem.name}.{x}")) for x in ("es", "en")), strict=True)
    )


def test_a_budget_in_words_is_filled_with_the_best_pairs(select, demo_corpora):
    selection, given = select(words=1000, method="moore-lewis"), pairs_of(demo_corpora / "mix")
    best = np.argsort(-selection.scores.to_numpy(), kind="stable")[: selection.count + 1]
    words = np.cumsum([[len(side.split()) for side in given[row]] for row in best], axis=0)
    assert words[-2].max() <= 1000 < words[-1].max()
    assert selection.lines.to_list() == sorted(best[:-1] + 1)
    assert json.loads((selection.path / "selection.json").read_text())["words"] == [*words[-2]]


def test_every_line_has_a_weight_and_the_numbers_count_through_the_inputs(select, tmp_path):
    (tmp_path / "a.tsv").write_text("el juez\tthe judge\n\tblank\nla ley\tthe law\n\n\n")
    (tmp_path / "b.tsv").write_text("las pistas\tthe tracks\n")
    selection = select([tmp_path / "a.tsv", tmp_path / "b.tsv"], share=1)
    assert selection.lines.to_list() == [1, 3, 6]
    expected = 0.05 + 0.95 / (1 + np.exp(0.5 - 1.5 * selection.scores.to_numpy()))
    expected[[1, 3, 4]] = 1e-6
    assert selection.weights.to_numpy() == pytest.approx(expected, abs=9e-7)
    assert lines(selection.path / "selected-2.tsv") == lines(tmp_path / "b.tsv")
    assert select(tmp_path / "a.tsv", count=0).lines.is_empty()


def test_cleaning_drops_what_is_faulty_and_keeps_the_rest(select, demo_corpora):
    mix, own = pairs_of(demo_corpora / "mix"), list(dict.fromkeys(pairs_of(demo_corpora / "test")))
    own = [pair for pair in own if pair not in mix][:90]
    planted = {
        None: own[:30],
        "duplicate": own[:30],
        "copy": [(target, target) for _, target in own[30:60]],
        "misaligned": [(own[k][0], own[k - 1][1]) for k in range(60, 90)],
    }
    selection = select(
        mix + [p for pairs in planted.values() for p in pairs], clean=True, share=0.2
    )
    faults = dict(pl.read_csv(selection.path / "dropped.tsv", separator="\t").iter_rows())
    for number, (fault, least) in enumerate(zip(planted, (30, 30, 30, 25), strict=True)):
        first = len(mix) + 30 * number + 1
        assert [faults.get(first + k) for k in range(30)].count(fault) >= least
    assert selection.count == 624 and not {*selection.lines} & {*faults}
    assert (selection.weights.gather([line - 1 for line in faults]) == 1e-6).all()
    assert sum(faults.get(line) == "misaligned" for line in range(len(mix))) < 30


OFF, ON = ("el juez dijo", "the judge said"), ("grabar las pistas", "record the tracks")
TU = (
    '  <tu tuid="{}"><tuv xml:lang="es"><seg>{}</seg></tuv>\r\n'
    '<tuv xml:lang="en"><seg>{}</seg></tuv></tu>\r\n'
)


@pytest.mark.parametrize(
    ("name", "opening", "record", "closing", "encoding"),
    [
        (
            "c.jsonl.gz",
            "",
            '{{ "id":{}.10, "es":"{}",  "en": "{}", "x": "\\u00e9"}}\r\n',
            "",
            "utf-8",
        ),
        (
            "c.csv",
            "\ufeffMy corpus\r\nid;es;en;note\r\n",
            '{};"{}";{};"two\r\nlines"\r\n',
            "",
            "utf-8",
        ),
        ("c.tsv", "id\tes\ten\n", "{}\t{}\t{}\n", "", "utf-8"),
        ("c.tmx", "\ufeff<tmx><body><!-- <tu></tu> -->\r\n", TU, "  </body></tmx>", "utf-16-le"),
        (
            "c.po",
            'msgid ""\nmsgstr "X-Source-Language: es"\n',
            '\n#: é.c:{}\nmsgid "{}"\nmsgstr "{}"\n',
            "",
            "utf-8",
        ),
    ],
    ids=["jsonl", "csv", "tsv", "tmx", "po"],
)
def test_chosen_records_keep_their_bytes(
    select, tmp_path, name, opening, record, closing, encoding
):
    records = [record.format(k, *pair) for k, pair in enumerate([OFF, ON, OFF, ON, OFF])]
    data = "".join([opening, *records, closing]).encode(encoding)
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    selection = select(tmp_path / name, count=2, method="moore-lewis")
    written = (selection.path / f"selected.{name.split('.')[1]}").read_bytes()
    assert written.decode(encoding) == "".join([opening, records[1], records[3], closing])
    assert selection.lines.to_list() == [2, 4]


def test_chosen_records_keep_their_columns(select, tmp_path):
    rows = [
        {"id": k, "text": {"es": f, "en": e}, "tags": [k]} for k, (f, e) in enumerate([OFF, ON])
    ]
    pl.DataFrame(rows).write_parquet(tmp_path / "c.parquet")
    (tmp_path / "c.json").write_text(json.dumps(rows, indent=1))
    for suffix, read in ((".parquet", pl.read_parquet), (".json", pl.read_json)):
        folder = select(tmp_path / f"c{suffix}", count=1, method="moore-lewis").path
        assert read(folder / f"selected{suffix}").to_dicts() == rows[1:]


@pytest.mark.parametrize("form", [corpus_files.xliff, corpus_files.xliff2])
def test_a_selection_from_xliff_is_xliff(select, tmp_path, job, form):
    file = form(tmp_path, [OFF, ON, OFF])
    folder = select(file, count=1, method="moore-lewis").path
    assert corpus_files.pairs_in(job, folder / f"selected{file.suffix}") == [ON]


@pytest.mark.parametrize("ending", ["csv", "jsonl", "json", "parquet"])
def test_a_record_with_several_pairs_shifts_no_other(select, demo_corpora, tmp_path, ending):
    table = pl.DataFrame({side: lines(demo_corpora / f"mix.{side}")[:200] for side in ("es", "en")})
    music = {side: lines(demo_corpora / f"seed.{side}")[0] for side in ("es", "en")}
    table[0, "es"] = f"{{n, plural, one {{{music['es']}}} other {{la abogada aprobó las leyes}}}}"
    table[0, "en"] = f"{{n, plural, one {{{music['en']}}} other {{the lawyer approved the laws}}}}"
    table = table.with_row_index("id").with_columns(fuzzy=False)
    kind = {"jsonl": "ndjson"}.get(ending, ending)
    getattr(table, f"write_{kind}")(tmp_path / f"mix.{ending}")
    selection = select(tmp_path / f"mix.{ending}", method="moore-lewis", count=20)
    sources = lines(selection.path / "selected.es")
    assert sources[0] == music["es"] and "la abogada aprobó las leyes" not in sources
    copied = getattr(pl, f"read_{kind}")(selection.path / f"selected.{ending}")
    assert copied["es"].to_list() == [table[0, "es"], *sources[1:]]


def test_raw_pairs_that_differ_in_a_number_or_an_address_are_no_duplicates(tmp_path):
    ends = ["3", "4", "https://a.org", "https://b.org", " 3"]
    mix = [(f"Abre la pista {end}", f"Open the track {end}") for end in ends]
    settings = {"source": "es", "target": "en", "raw": True, "clean": True, "share": 1}
    found = ldpt.select([mix[:3], mix[3:]], in_domain=mix[:1], output=tmp_path / "out", **settings)
    assert found.lines.to_list() == [1, 2, 3, 4]
    assert (found.path / "dropped.tsv").read_text() == "line\tfault\n5\tduplicate\n"
