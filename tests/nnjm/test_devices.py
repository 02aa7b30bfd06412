from unittest.mock import Mock

import pytest
import torch

from ldpt import LdptError
from ldpt.nnjm.devices import choose_device


def test_a_card_that_torch_does_not_support_is_found_at_the_start(monkeypatch, caplog):
    error = RuntimeError("CUDA error: no kernel image is available\nCompile with ...")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", Mock(side_effect=error))
    assert choose_device("auto").type == "cpu" and "Using the CPU" in caplog.text
    with pytest.raises(LdptError, match=r"cannot run on GPU 0 \(CUDA error: no kernel image"):
        choose_device("cuda")
    monkeypatch.setattr(torch, "ones", lambda *shape, **_: torch.zeros(shape))
    assert choose_device("auto").type == "cuda"
