"""The step of a GPU, as far as it can be checked without one."""

import math
from dataclasses import replace

import pytest
import torch

from ldpt.nnjm import first_layer, updates
from ldpt.nnjm.devices import GraphedStep
from ldpt.nnjm.losses import Batch, Nce, Softmax
from ldpt.nnjm.network import Network, Tower
from ldpt.nnjm.settings import Shape
from ldpt.nnjm.vocabulary import Vocabulary, Words

WORDS, BATCH = 30, 100
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def stepped(device, loss_name, steps=12, wrap=lambda step: step):
    """Two fused towers after some steps on random batches, and the loss of each step."""
    words = Words(tuple(map(str, range(WORDS))))
    vocabulary = Vocabulary(source=words, target=words, order=3, source_window=1)
    uniform, generator = torch.full((WORDS,), 1 / WORDS), torch.Generator().manual_seed(0)
    towers = [Tower.untrained(vocabulary, Shape(embedding=6, hidden=h), uniform, h) for h in (8, 5)]
    towers = [replace(t, output=torch.randn(t.output.shape, generator=generator)) for t in towers]
    network = Network.of(vocabulary, "tanh", tuple(towers)).copied(torch.device(device))
    if loss_name == "nce":
        loss, noise = Nce(uniform.to(device), 7, BATCH), 2 * 7
    else:
        loss, noise = Softmax(WORDS, BATCH, torch.device(device)), 0
    step = wrap(updates.Update(network, loss, 0.01, output_only=False, clip=5.0))
    kept, losses = torch.ones(BATCH, 13, device=device), []
    for _ in range(steps):
        contexts = torch.randint(2 * WORDS, (BATCH, 5), generator=generator)
        targets = torch.randint(WORDS, (BATCH + noise,), generator=generator)
        batch = Batch(contexts.to(device), targets.to(device), torch.ones(BATCH, device=device))
        kept.copy_(torch.rand(BATCH, 13, generator=generator) > 0.2)
        losses.append(step(batch, kept).clone())
    return network.tensors() | {"losses": torch.stack(losses)}


@pytest.mark.parametrize("loss", ["nce", "softmax"])
def test_fixed_shapes_learn_the_same_as_distinct_words(monkeypatch, loss):
    distinct = stepped("cpu", loss)
    for module in (first_layer, updates):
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

    generator, loss = torch.Generator().manual_seed(0), Nce(torch.ones(9) / 9, 3, BATCH)
    inputs = first_layer.DistinctWords(torch.randint(3, (BATCH, 2), generator=generator))
    embedded, first, rows = numbers(len(inputs.words), 2), numbers(2, 2, 4), numbers(BATCH + 6, 4)
    values = loss.values(inputs.project(embedded, first, torch.ones(4)), rows, rows[:, 0])

    hidden = embedded[inputs.slots].flatten(1) @ first.flatten(0, 1) + 1
    examples = torch.arange(BATCH)[:, None]  # in two groups of 50
    words = torch.cat((examples, BATCH + examples // 50 * 3 + torch.arange(3)), 1)
    plain = (rows[words] * hidden[:, None]).sum(2) + rows[words, 0]
    ours, expected = (
        (v, *torch.autograd.grad(v.sin().sum(), (embedded, first, rows))) for v in (values, plain)
    )
    torch.testing.assert_close(ours, expected, atol=1e-3, rtol=1e-4)


def test_a_step_runs_in_mixed_precision(monkeypatch):
    exact, autocast = stepped("cpu", "nce")["losses"], torch.autocast
    for module in (first_layer, updates):
        monkeypatch.setattr(module, "fixed_shapes", lambda tensor: True)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: autocast("cpu", torch.bfloat16))
    mixed = stepped("cpu", "nce")["losses"]
    assert not mixed.equal(exact)
    torch.testing.assert_close(mixed, exact, atol=0, rtol=0.02)


def test_nce_by_hand():
    # Two noise words from a uniform distribution over four: each word is expected 0.5 times.
    loss = Nce(torch.full((4,), 0.25), samples=2, batch_size=1)
    batch = Batch(torch.zeros(1, 1), torch.tensor([0, 1, 2]), emphasis=torch.tensor([0.5]))
    values = torch.tensor([[0.5, 0.5, 1.5]]).log()
    expected = -0.5 * math.log(0.5 / 1.0) - math.log(0.5 / 1.0) - math.log(0.5 / 2.0)
    assert loss(values, batch).item() == pytest.approx(expected)


def test_each_group_of_examples_draws_its_own_noise_by_the_distribution():
    distribution = torch.tensor([0.5, 0.3, 0.15, 0.05])
    loss = Nce(distribution, samples=3, batch_size=1000)
    targets = torch.zeros(100, 1000, dtype=torch.long)
    noise = loss.words(targets, torch.Generator().manual_seed(0))[:, 1000:].reshape(100, 20, 3)
    assert len(noise[0].unique(dim=0)) > 1
    assert noise.flatten().bincount() / 6000 == pytest.approx(distribution.numpy(), abs=0.01)
