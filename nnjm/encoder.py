"""Word vectors from a pretrained encoder. Only its tokeniser and embedding matrix are read."""

import json
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from ldpt.runtime.errors import LdptError, needs_extra
from ldpt.runtime.files import StrPath
from ldpt.runtime.hub import WEIGHT_FILES, model_folder
from ldpt.text.escapes import unescaped

_MATRICES = (
    "word_embeddings.weight",
    "shared.weight",
    "embed_tokens.weight",
    "tok_embeddings.weight",
)
_LEAST_SPELT = 0.25  # of a vocabulary
_LAST_PIECE = 0.5  # its further weight: it tells the inflection


class Encoder:
    """The input layer of a model in a folder, or on the Hugging Face hub."""

    def __init__(self, name: StrPath) -> None:
        with needs_extra("nnjm", f"The encoder {name}"):
            from tokenizers import Tokenizer

            folder = model_folder(str(name), "encoder")
        try:
            self._tokeniser = Tokenizer.from_str(
                text := (folder / "tokenizer.json").read_text("utf-8")
            )
            self._matrix = _embedding_matrix(folder)
            if max(self._tokeniser.get_vocab().values()) >= len(self._matrix):
                raise ValueError("its tokeniser has more pieces than its embedding matrix")
        except Exception as error:  # the libraries have no class of their own for a bad file
            raise LdptError(
                f"the encoder {name} gives no word vectors: {str(error).partition(chr(10))[0]}",
                "Give a model with a tokenizer.json and weights, such as "
                "FacebookAI/xlm-roberta-base.",
            ) from None
        self._tokeniser.no_padding()
        self._name = name
        model = json.loads(text)["model"]
        self._unknown = model.get(
            "unk_id", self._tokeniser.token_to_id(model.get("unk_token") or "")
        )
        self.files = [folder / "tokenizer.json"]

    @classmethod
    def named(cls, name: StrPath | None) -> "Encoder | None":
        return None if name is None else cls(name)

    def vectors(self, words: Sequence[str]) -> Tensor:
        """[words, dimensions]: the mean of each word's pieces, centred and of length 1.

        A word is also tried with a capital, as lower-case text hides its names and German nouns.
        One that the encoder cannot spell gets zeros.
        """
        plain = [unescaped(word) for word in words]
        forms = (
            self._tokeniser.encode_batch_fast(own, add_special_tokens=False)
            for own in (plain, [word[:1].upper() + word[1:] for word in plain])
        )
        spelt = (
            [own.ids for own in both if own.ids and self._unknown not in own.ids]
            for both in zip(*forms, strict=True)
        )
        pieces: list[list[int]] = [min(own, key=len, default=[]) for own in spelt]
        is_spelt, pieces = torch.tensor([*map(bool, pieces)]), [*filter(None, pieces)]
        if len(pieces) < _LEAST_SPELT * len(words):
            lacking = ", ".join(plain[k] for k in (~is_spelt).nonzero()[-3:, 0])
            raise LdptError(
                f"the encoder {self._name} cannot spell most words of this text, such as {lacking}",
                "Give one that knows both languages, such as FacebookAI/xlm-roberta-base.",
            )
        rows = self._matrix[torch.tensor([*chain(*pieces)])].float()
        lengths = torch.tensor([*map(len, pieces)])
        ends = lengths.cumsum(0)
        found = embedding_bag(torch.arange(len(rows)), rows, ends - lengths)
        found += _LAST_PIECE * rows[ends - 1]
        vectors = found.new_zeros(len(words), found.shape[1])
        vectors[is_spelt] = normalize(found - found.mean(0))
        return vectors


def _embedding_matrix(folder: Path) -> Tensor:
    """The matrix, mapped from its file. A pickle is read as tensors only, so it runs no code."""
    for file in sorted(folder.glob(WEIGHT_FILES[0])):
        with safe_open(file, "pt") as tensors:
            if names := [name for name in list(tensors.keys()) if name.endswith(_MATRICES)]:
                return tensors.get_tensor(names[0])
    for file in sorted(folder.glob(WEIGHT_FILES[1])):
        for name, tensor in torch.load(file, "cpu", weights_only=True).items():
            if name.endswith(_MATRICES):
                return tensor
    raise ValueError("it has no embedding matrix")
