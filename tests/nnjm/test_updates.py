"""The step of a GPU, as far as it can be checked without one."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from ldpt.nnjm import first_layer, output_layer, updates
from ldpt.nnjm.devices import GraphedStep
from ldpt.nnjm.losses import Batch, Nce, Softmax
from ldpt.nnjm.network import Network, Tower
from ldpt.nnjm.settings import Shape
from ldpt.nnjm.vocabulary import JointVocabulary, WordList

WORDS, BATCH = 30, 100
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def stepped(device, loss_name, steps=12, wrap=lambda step: step):
    """Two fused towers after some steps on random batches, and the loss of each step."""
    words = WordList(tuple(map(str, range(WORDS))))
    vocabulary = JointVocabulary(source=words, target=words, order=3, source_window=1)
    uniform, generator = torch.full((WORDS,), 1 / WORDS), torch.Generator().manual_seed(0)
    towers = [Tower.untrained(vocabulary, Shape(embedding=6, hidden=h), uniform, h) for h in (8, 5)]
    towers = [replace(t, output=torch.randn(t.output.shape, generator=generator)) for t in towers]
    network = Network.of(vocabulary, "tanh", tuple(towers)).copied(torch.device(device))
    nce = Nce(SimpleNamespace(batch_size=BATCH))  # the noise is drawn below
    loss = nce if loss_name == "nce" else Softmax(WORDS, BATCH, torch.device(device))
    step = wrap(updates.Update(network, loss, 0.01, output_only=False, clip=5.0))
    kept, losses = torch.ones(BATCH, 13, device=device), []
    for _ in range(steps):
        contexts = torch.randint(2 * WORDS, (BATCH, 5), generator=generator)
        targets, translations, unigrams = (
            torch.randint(WORDS, shape, generator=generator)
            for shape in ((BATCH,), (BATCH, 3), (2, 4))
        )
        log_expected = torch.full((BATCH, 8), 7 / WORDS).log()
        parts = (contexts, targets, torch.ones(BATCH), translations, unigrams, log_expected)
        batch = Batch(*(part.to(device) for part in parts))
        kept.copy_(torch.rand(BATCH, 13, generator=generator) > 0.2)
        losses.append(step(batch, kept).clone())
    return network.tensors() | {"losses": torch.stack(losses)}


@pytest.mark.parametrize("loss", ["nce", "softmax"])
def test_fixed_shapes_learn_the_same_as_distinct_words(monkeypatch, loss):
    distinct = stepped("cpu", loss)
    for module in (first_layer, output_layer, updates):
        monkeypatch.setattr(module, "fixed_shapes", lambda tensor: True)
    torch.testing.assert_close(stepped("cpu", loss), distinct, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("loss", ["nce", "softmax"])
def test_a_step_reads_nothing_back_from_the_device(monkeypatch, loss):
    # A meta tensor has no data: reading one, or sizing a result by one, raises.
    monkeypatch.setattr(updates, "adam", lambda *args, **keywords: None)  # fused: CPU and GPU only
    assert stepped("meta", loss, steps=1)["losses"].shape == (1,)


@needs_gpu
@pytest.mark.parametrize("loss", ["nce", "softmax"])
def test_a_replayed_graph_learns_the_same_as_plain_steps(loss):
    graphed = stepped("cuda", loss, wrap=GraphedStep)
    torch.testing.assert_close(graphed, stepped("cuda", loss), atol=5e-3, rtol=5e-3)
    on_cpu = stepped("cpu", loss)["losses"]
    torch.testing.assert_close(graphed["losses"].cpu(), on_cpu, atol=0, rtol=0.02)


def test_the_written_out_gradients_are_right():
    def numbers(*shape):
        return torch.randn(shape, generator=generator, requires_grad=True)

    def words(count, *shape):
        return torch.randint(count, shape, generator=generator)

    generator = torch.Generator().manual_seed(0)
    inputs, own, shared = (
        first_layer.DistinctWords(words(3, BATCH, 2)),
        words(9, BATCH, 4),
        words(9, 2, 3),
    )
    needed = output_layer.OutputRows.of(own, shared)
    embedded, first, rows = numbers(len(inputs.words), 2), numbers(2, 2, 4), numbers(9, 4)
    hidden = inputs.project(embedded, first, torch.ones(4))
    values = needed.values(hidden, rows[needed.words], rows[needed.words, 0])

    hidden = embedded[inputs.slots].flatten(1) @ first.flatten(0, 1) + 1
    chosen = torch.cat((own, shared.repeat_interleave(50, 0)), 1)
    plain = (rows[chosen] * hidden[:, None]).sum(2) + rows[chosen, 0]
    ours, expected = (
        (v, *torch.autograd.grad(v.sin().sum(), (embedded, first, rows))) for v in (values, plain)
    )
    torch.testing.assert_close(ours, expected, atol=1e-3, rtol=1e-4)


def test_a_step_runs_in_mixed_precision(monkeypatch):
    exact = stepped("cpu", "nce")["losses"]
    for module in (first_layer, output_layer, updates):
        monkeypatch.setattr(module, "fixed_shapes", lambda tensor: True)
    monkeypatch.setattr(updates, "low_precision", lambda device: torch.bfloat16)
    mixed = stepped("cpu", "nce")["losses"]
    assert not mixed.equal(exact)
    torch.testing.assert_close(mixed, exact, atol=0, rtol=0.02)
