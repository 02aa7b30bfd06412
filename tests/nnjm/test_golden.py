"""Against the outputs of the real NPLM and Moses."""

import numpy as np
import pytest
import torch
from joint_tasks import text_of, write_pairs

from ldpt import nnjm
from ldpt.nnjm import nplm
from ldpt.nnjm.examples import Examples
from ldpt.nnjm.for_moses.conversion import from_nplm


def test_the_examples_are_those_of_the_moses_extractor(golden, job):
    vocabulary = from_nplm(nplm.Files.find(golden / "nnjm")).vocabulary
    text, rows = text_of(job, [golden / "train/corpus"], "es", "en")
    cut = next(Examples(text, vocabulary, text.weights((rows[0], 1.0)), ends=True).in_order(20_000))
    ours = torch.cat((cut.contexts, cut.targets[:, None]), 1)
    assert ours.tolist() == np.loadtxt(golden / "nnjm/train.numberized.gz", int).tolist()


def test_ngrams_score_as_in_nplm(golden):
    network = from_nplm(nplm.Files.find(golden / "nnjm"))
    ngrams = torch.from_numpy(np.loadtxt(golden / "nnjm/ngrams.numberized", int))
    weights, bias = network.output_layer()
    values = network.hidden(ngrams[:, :-1]) @ weights.T + bias
    for name, scores in (("unnormalized", values), ("normalized", values.log_softmax(1))):
        expected = np.loadtxt(golden / f"nnjm/ngrams.{name}.txt")
        assert scores.gather(1, ngrams[:, -1:])[:, 0].numpy() == pytest.approx(expected, abs=1e-4)


def links_within_phrases(segments, links):
    """Link an unlinked word as the decoder does: like the nearest linked word of its phrase."""
    links = [tuple(map(int, link.split("-"))) for link in links.split()]
    completed = []
    for segment in segments.split():
        span = [int(end) for end in segment.split("=")[1].split("-")]
        phrase = range(span[0], span[-1] + 1)
        for t in phrase:
            nearest = min((j for _, j in links if j in phrase), key=lambda j: (abs(j - t), -j))
            completed += [f"{i}-{t}" for i, j in links if j == nearest]
    return " ".join(completed)


@pytest.mark.parametrize("kind", ["", ".one-layer"])
def test_sentence_values_are_the_feature_of_moses(golden, tmp_path, kind):
    sources = (golden / "decode/input.es").read_text().splitlines()
    lines = (golden / f"nnjm/nbest20{kind}.txt").read_text().splitlines()
    pairs, expected = [], []
    for number, translation, features, _, segments, links in (x.split("|||") for x in lines):
        pairs.append((sources[int(number)], translation, links_within_phrases(segments, links)))
        expected.append(float(features.split("BLM0=")[1].split()[0]))
    corpus = write_pairs(tmp_path / "nbest", pairs)
    scores = nnjm.score(golden / f"nnjm/moses{kind}.ini", corpus, source="xx", target="yy")
    assert scores.values == pytest.approx(expected, abs=1e-4)
