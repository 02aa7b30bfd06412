"""Complete n-best lists of random small systems, beside those of a real Moses on the PATH."""

import itertools
import random
import shutil
import subprocess

import pytest
from toy_systems import aligned, n_best, write_system

import ldpt
from ldpt.decode.n_best import read_lists
from ldpt.decode.sentence import ForcedSpan, Sentence
from ldpt.moses.ini import Ini

MOSES = shutil.which("moses")
pytestmark = pytest.mark.skipif(not MOSES, reason="needs a real Moses on the PATH")

FACTORS = "input-factor=0 output-factor=0"
TWO_PATHS = "[mapping]\n0 T 0\n1 T 1\n[decoding-graph-backoff]\n"


def random_table(dice, letters):
    phrases = [*letters, *map(" ".join, dice.sample([*itertools.product("abcd", repeat=2)], 6))]
    targets = (" ".join(dice.choices("xyz", k=dice.randint(1, 2))) for _ in itertools.count())
    return {(f, next(targets)): round(dice.uniform(0.1, 1), 3) for f in phrases + phrases[-3:]}


def system(folder, dice, sections):
    """Only the second table has the word d, and neither has the word n."""
    first, second = random_table(dice, "abc"), random_table(dice, "cd")
    (folder / "second").write_text(
        "".join(f"{f} ||| {e} ||| {p}\n" for (f, e), p in second.items())
    )
    scores = (" ".join(f"{dice.uniform(0.1, 1):.2f}" for _ in range(6)) for _ in first)
    lines = sorted(f"{f} ||| {e} ||| {p}\n" for (f, e), p in zip(first, scores, strict=True))
    (folder / "reordering").write_text("".join(lines))
    features = [f"LexicalReordering type=wbe-msd-bidirectional-fe-allff path=reordering {FACTORS}"]
    if "[mapping]" in sections:
        features.append(f"PhraseDictionaryMemory name=TM1 num-features=1 path=second {FACTORS}")
    else:
        sections += "\n[mapping]\n0 T 0"
    bigrams = {(v, w): -round(dice.random(), 3) for v in ("<s>", *"xy") for w in ("</s>", *"xz")}
    sections += "\n[input-factors]\n0\n[distortion-limit]\n4"
    ini = write_system(folder, first, bigrams=bigrams, features=features, sections=sections)
    ini.write_text(ini.read_text().replace("table-limit=0", f"table-limit=0 {FACTORS}"))
    return ini


def marked_sentence(dice, kinds):
    words = dice.choices("aabbccdn,", k=5)
    start, end = sorted(dice.sample(range(6), 2))
    tags = []
    if "span" in kinds:
        target = dice.choice(["x", "z", "y z", "new"])
        tags.append(
            f'<n translation="{target}" prob="0.4" span="{start}-{min(start + 1, end - 1)}"/>'
        )
    for _ in range(dice.randint(1, 2) * ("zone" in kinds)):
        start, end = sorted(dice.sample(range(6), 2))
        tags.append(f'<zone span="{start}-{end - 1}"/>')
    if "wall" in kinds:
        words.insert(dice.randrange(6), "<wall/>")
    return " ".join(words + tags)


def totals(lines):
    """Each derivation's scores. Ours differ where Moses may copy the words of a forced span."""
    found = {}
    for line in lines:
        sources = [segment.split("=")[0] for segment in line.rest[0].split()]
        values = [x for name in sorted(line.values) for x in line.values[name]]
        found.setdefault((*line.words, *sources), []).append([line.total, *values])
    return {key: [x for row in sorted(rows) for x in row] for key, rows in found.items()}


@pytest.mark.parametrize(
    ("sections", "kinds"),
    [
        *((f"[xml-input]\n{mode}", "span") for mode in ("exclusive", "inclusive", "constraint")),
        ("[xml-input]\nignore", "span wall"),
        ("[xml-input]\nexclusive", "zone"),
        ("[xml-input]\nexclusive", "zone wall"),
        ("[monotone-at-punctuation]\n1\n[mark-unknown]\ntrue", ""),
        ("[drop-unknown]\n1", ""),
        *((TWO_PATHS + lengths, "") for lengths in ("0\n0", "0\n1", "0\n2", "1\n3")),
    ],
)
def test_the_derivations_and_their_scores_are_those_of_moses(tmp_path, sections, kinds):
    dice = random.Random(sections + kinds)
    ini, sentences = (
        system(tmp_path, dice, sections),
        [marked_sentence(dice, kinds) for _ in range(20)],
    )
    wide = ["-stack", "100000", "-beam-threshold", "0", "-include-segmentation-in-n-best"]
    subprocess.run(
        [MOSES, "-v", "0", "-f", ini, "-n-best-list", "theirs", "10000", *wide],
        input="".join(f"{sentence}\n" for sentence in sentences).encode(),
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    lists = zip(n_best(ini, sentences, tmp_path), read_lists(tmp_path / "theirs"), strict=True)
    for sentence, (ours, theirs) in zip(sentences, lists, strict=True):
        if kinds == "span" and "inclusive" not in sections:
            # Moses may also copy the words of a forced span, each at the price of an unknown word.
            copies = max(sum(word in "abcdn," for word in line.words) for line in ours)
            theirs = [x for x in theirs if sum(word in "abcdn," for word in x.words) <= copies]
            assert ours[0].total == pytest.approx(theirs[0].total, abs=2e-3), sentence
        expected = {key: pytest.approx(x, abs=2e-3) for key, x in totals(theirs).items()}
        assert totals(ours) == expected, sentence


def test_moses_can_do_the_search_for_us(tmp_path):
    dice = random.Random(0)
    ini = system(tmp_path, dice, "")
    lines = [marked_sentence(dice, "") for _ in range(10)] + [""]
    assert ldpt.translate(lines, config=ini, moses=MOSES) == ldpt.translate(lines, config=ini)

    forced = [ForcedSpan(1, 3, (("p", "q", "r"),))]
    sentences = [Sentence(["a", "b", "c", "<n>", "c"], forced, [3], [(0, 3)]), Sentence([])]
    ours, theirs = (
        aligned(Ini.read(ini), sentences, 3, stack=200, moses=moses) for moses in (None, MOSES)
    )
    for one, other in zip(itertools.chain(*ours), itertools.chain(*theirs), strict=True):
        assert (one.words, one.unknown) == (other.words, other.unknown)
        assert sorted(one.alignment) == sorted(other.alignment)
