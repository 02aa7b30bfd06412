"""A pretrained translator of the Hugging Face kind, run one target piece at a time."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutput

from ldpt.runtime.errors import LdptError
from ldpt.runtime.hub import model_folder
from ldpt.runtime.kernels import Array
from ldpt.teacher.languages import direction
from ldpt.teacher.pieces import PieceVocabulary

_LONGEST = 512  # pieces, on either side
_PADDING = 8  # a source is padded to the next multiple, whatever else its batch holds


class Teacher:
    """A model from a folder or the hub. Of the hub it takes only data, and runs no code."""

    def __init__(
        self, name: str, revision: str | None, languages: Sequence[str], *, download: bool
    ) -> None:
        is_folder = Path(name).is_dir()
        try:
            folder = model_folder(name, "teacher", revision, download=download)
        except FileNotFoundError:
            fix = f"Add --teacher {name} once to download it, or do without it: --no-teacher."
            raise LdptError(f"the teacher {name} is not on this machine", fix) from None
        self.name = str(folder) if is_folder else name
        self.revision = None if is_folder else folder.name
        transformers.logging.disable_progress_bar()
        local = {"local_files_only": True, "trust_remote_code": False}
        try:
            config = transformers.AutoConfig.from_pretrained(folder, **local)
            self._tokeniser = transformers.AutoTokenizer.from_pretrained(folder, **local)
            self._prefix, first = direction(name, config, self._tokeniser, *languages)
            load = transformers.AutoModelForSeq2SeqLM.from_pretrained
            model, loaded = load(folder, dtype=torch.float32, output_loading_info=True, **local)
            if lacking := [key for key in loaded["missing_keys"] if "positions" not in key]:
                raise ValueError(f"its weights lack {min(lacking)}")
        except LdptError:
            raise
        except Exception as error:  # the library has no class of its own for a bad folder
            cause = f"the teacher {name} cannot be loaded: {str(error).partition(chr(10))[0]}"
            raise LdptError(cause, "Give a whole Marian, NLLB, M2M-100 or T5 model.") from None
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._model = model.eval().to(self._device)
        if self._device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_vnni"):
            _quantise(self._model)
        self._first = [model.generation_config.decoder_start_token_id, *first]
        self.longest = min(getattr(config, "max_position_embeddings", _LONGEST), _LONGEST) - 4
        self._pieces = lru_cache(1 << 16)(self._word_pieces)
        self._special = frozenset(self._tokeniser.all_special_ids)
        self.vocabulary = self._vocabulary(model.lm_head.out_features)
        self._banned = np.flatnonzero([text is None for text in self.vocabulary.texts])

    def source_pieces(self, texts: Sequence[str]) -> list[list[int]]:
        """What the encoder reads of each text, with padding."""
        found = self._tokeniser([self._prefix + t for t in texts], verbose=False) if texts else None
        pad = self._tokeniser.pad_token_id
        return (
            [p + [pad] * (_PADDING - len(p) % _PADDING) for p in found.input_ids] if found else []
        )

    def target_pieces(self, texts: Sequence[str]) -> list[list[int]]:
        """The pieces of each translation, without the end."""
        found = self._tokeniser(text_target=list(texts), add_special_tokens=False, verbose=False)
        return found.input_ids

    def piece_counts(self, words: Sequence[str], side: str) -> list[int]:
        """How many pieces each word has on the "source" or the "target" side."""
        return [len(self._pieces(word, side)) for word in words]

    def can_read(self, word: str) -> bool:
        """Whether a source word has only letters of the vocabulary, and no special piece."""
        return self._special.isdisjoint(self._pieces(word, "source"))

    def _word_pieces(self, word: str, side: str) -> list[int]:
        given = {"text" if side == "source" else "text_target": word}
        return self._tokeniser(**given, add_special_tokens=False, verbose=False).input_ids

    def begin(self, sources: Sequence[list[int]], beam: int, threads: int) -> "Continuations":
        """`beam` empty translations of each of some sources, which have the same length."""
        torch.set_num_threads(threads)
        pieces = torch.tensor(sources, device=self._device)
        mask = pieces != self._tokeniser.pad_token_id
        return Continuations(self._model, pieces, mask, beam, self._first, self._banned)

    def _vocabulary(self, size: int) -> PieceVocabulary:
        tokeniser = self._tokeniser
        is_separate = getattr(tokeniser, "separate_vocabs", False)
        numbers = tokeniser.target_encoder if is_separate else tokeniser.get_vocab()
        texts: list[str | None] = [None] * size
        for piece, number in numbers.items():
            if number < size and not re.fullmatch(r">>\w+<<|__\w+__|<\w+>|madeupword\d+", piece):
                texts[number] = piece.replace("▁", " ")
        for number in (n for n in tokeniser.all_special_ids if n < size):
            texts[number] = None
        return PieceVocabulary(texts, numbers[tokeniser.eos_token], numbers[tokeniser.unk_token])


class Continuations:
    """A batch of unfinished translations. `scores` has the log probability of each next piece."""

    @torch.inference_mode()
    def __init__(
        self, model: Any, sources: Tensor, mask: Tensor, beam: int, first: list[int], banned: Array
    ) -> None:
        self._model, self._banned = model, torch.as_tensor(banned, device=sources.device)
        self._states = model.get_encoder()(input_ids=sources, attention_mask=mask)[0]
        self._mask, self._cache = mask, None
        self._step(torch.tensor([first] * len(sources), device=sources.device))
        rows = np.arange(len(sources)).repeat(beam)
        self._select(rows)
        self.scores: Tensor = self.scores[rows]

    @torch.inference_mode()
    def extend(self, parents: Array, pieces: Array) -> None:
        """Row k becomes row parents[k] with one more piece.

        While the number of rows stays, each must stay with its source.
        """
        self._select(parents)
        self._step(torch.as_tensor(pieces, device=self._mask.device).long()[:, None])

    def best(self, count: int) -> tuple[Array, Array]:
        """Each row's likeliest next pieces, and the scores of all."""
        best = self.scores.topk(min(count, self.scores.shape[1])).indices
        return best.cpu().numpy(), self.scores.cpu().numpy()

    def _select(self, parents: Array) -> None:
        assert self._cache is not None
        rows = torch.as_tensor(parents, device=self._mask.device)
        self._cache.self_attention_cache.reorder_cache(rows)
        if len(rows) != len(self._mask):
            self._cache.cross_attention_cache.reorder_cache(rows)
            self._states, self._mask = self._states[rows], self._mask[rows]

    def _step(self, pieces: Tensor) -> None:
        found = self._model(
            encoder_outputs=BaseModelOutput(self._states),
            attention_mask=self._mask,
            decoder_input_ids=pieces,
            cache=self._cache,
            use_cache=True,
        )
        self._cache = found.cache
        self.scores = found.logits[:, -1].index_fill_(1, self._banned, -1e4).log_softmax(1)


class _Int8Linear(nn.Module):
    """A linear layer in 8-bit integers. Each row has its own scale, so no other row affects it."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.out_features, self.bias = layer.out_features, layer.bias
        weight, scales = _in_8_bits(layer.weight.detach())
        self.weight, self.scales = weight.T.contiguous(), scales[:, 0]

    def forward(self, inputs: Tensor) -> Tensor:
        rows, scales = _in_8_bits(inputs.reshape(-1, inputs.shape[-1]))
        outputs = torch._int_mm(rows, self.weight).float().mul_(scales).mul_(self.scales)
        return (outputs if self.bias is None else outputs.add_(self.bias)).view(
            *inputs.shape[:-1], -1
        )


def _in_8_bits(rows: Tensor) -> tuple[Tensor, Tensor]:
    scales = rows.abs().amax(1, keepdim=True).clamp_min_(1e-20).div_(127)
    return (rows / scales).round_().to(torch.int8), scales


def _quantise(model: nn.Module) -> None:
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, nn.Linear):
                setattr(module, name, _Int8Linear(child))
