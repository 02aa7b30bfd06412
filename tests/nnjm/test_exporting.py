"""A wide model is exported in parts too, which a moses.ini names instead of the whole."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from joint_tasks import PlainNplm

from ldpt.joint.opening import open_model
from ldpt.moses.ini import Ini
from ldpt.nnjm.for_moses.cost import describe_cost
from ldpt.nnjm.for_moses.exporting import write_export
from ldpt.nnjm.network import Network, Tower
from ldpt.nnjm.settings import Shape
from ldpt.nnjm.vocabulary import JointVocabulary, WordList
from ldpt.system.joint_features import with_joint_models

WORDS = WordList(("<unk>", "<s>", "</s>", "a", "b"))


def exported(folder, *widths):
    vocabulary = JointVocabulary(source=WORDS, target=WORDS, order=2, source_window=1)
    shapes = [Shape(embedding=2, hidden=width) for width in widths]
    towers = tuple(Tower.untrained(vocabulary, shape, torch.ones(5), 0) for shape in shapes)
    network, generator = (
        Network.of(vocabulary, "rectifier", towers),
        torch.Generator().manual_seed(0),
    )
    for tensor in network.tensors().values():
        tensor.normal_(generator=generator)
    return write_export(replace(network, unknown_penalty=3.0), folder, None, "unk")


def test_the_parts_of_a_wide_model_add_up_to_the_whole(tmp_path):
    parts = [PlainNplm(tmp_path, file=f.path.name) for f in exported(tmp_path, 301, 20).features()]
    assert [part.config["num_hidden"] for part in parts] == ["151", "150", "20"]
    total = np.sum([part.values("a b c", "b c a")[0] for part in parts], 0)
    assert total == pytest.approx(PlainNplm(tmp_path).values("a b c", "b c a")[0], abs=1e-3)


@pytest.mark.parametrize(
    ("widths", "names"),
    [((100, 156), ["model.nplm"]), ((256, 256), ["part-1.nplm", "part-2.nplm"])],
)
def test_an_ini_names_the_parts_with_one_weight_and_opens_as_the_whole(tmp_path, widths, names):
    exported(tmp_path, *widths)
    empty = Ini(tmp_path / "system.ini", ["[feature]", "[weight]"])
    ini = with_joint_models(empty, [tmp_path], str)
    assert [f.option("path") for f in ini.features] == [str(tmp_path / name) for name in names]
    assert len(set(ini.weights.values())) == 1
    ini.write(ini.path)
    assert open_model(ini.path).network.widths == [sum(widths)]


def test_the_parts_are_expected_to_decode_faster(tmp_path):
    def slowdown(features):
        return int(describe_cost(features).split(" times slower")[0].split()[-1])

    files = exported(tmp_path, 600)
    assert 1 < slowdown(files.features()) < slowdown([files])
