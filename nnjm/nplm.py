"""NPLM's text format and its vocabulary files, as Moses's BilingualNPLM reads them. numpy only."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from ldpt.runtime.errors import InputError
from ldpt.runtime.files import StrPath
from ldpt.runtime.inventory import warn_if_changed
from ldpt.runtime.lines import read_blocks
from ldpt.text.preprocessing import Preprocessing

Floats = NDArray[np.float32]
_Lines = Iterator[tuple[int, bytes]]

MODEL_FILE, SOURCE_FILE, TARGET_FILE = "model.nplm", "vocab.source", "vocab.target"
DESCRIPTION_FILE = "nplm.json"
ACTIVATIONS = ("rectifier", "tanh", "hardtanh", "identity")
STOCK_ORDER = 5
_SHIFTS = ("unknown_penalty", "word_bonus")
_SIZES = (
    "ngram_size",
    "input_vocab_size",
    "output_vocab_size",
    "input_embedding_dimension",
    "num_hidden",
    "output_embedding_dimension",
)
_ROWS_AT_ONCE = 1024
_FIX = "Give a text model that NPLM's trainNeuralNetwork or `ldpt nnjm export` wrote."


@dataclass(frozen=True, slots=True, kw_only=True)
class Weights:
    """A network as NPLM holds it: value(y) = output[y] . act(W2 act(W1 x + b1) + b2) + bias[y].

    x is the embeddings of the C inputs in a row: the source window, then the target history.
    """

    embeddings: Floats  # [target words + source words, D]
    layers: tuple[tuple[Floats, Floats], ...]  # (W1 [H, C * D], b1 [H]), perhaps (W2 [G, H], b2)
    output: Floats  # [target words, width of the last layer]
    output_bias: Floats  # [target words]
    activation: str

    @property
    def inputs(self) -> int:
        """The words of one context."""
        return self.layers[0][0].shape[1] // self.embeddings.shape[1]


@dataclass(frozen=True, slots=True, kw_only=True)
class Files:
    """An NPLM model's files and windows, as a BilingualNPLM feature names them."""

    path: Path
    source_vocab: Path
    target_vocab: Path
    order: int  # target words, the predicted one included
    source_window: int  # source words on each side of the affiliated one
    preprocessing: Preprocessing | None = None
    parts: int = 0  # the files beside it that hold the same model in parts (see exporting.py)
    unknown_penalty: float = 0.0  # already subtracted from the biases of the unknown words
    word_bonus: float = 0.0  # already added to all biases
    is_pretrained: bool = False  # its words began as pretrained vectors

    @classmethod
    def find(cls, path: StrPath) -> "Files":
        """The model in a folder, or a model file with vocab.source and vocab.target beside it.

        The file states only the sum of the two windows. Without nplm.json, the order is 5.
        """
        given = Path(path).resolve()
        model = given / MODEL_FILE if given.is_dir() else given
        for name in (model.name, SOURCE_FILE, TARGET_FILE, DESCRIPTION_FILE):
            warn_if_changed(model.with_name(name))
        ngram = read_config(model)["ngram_size"]
        order, window, preprocessing = STOCK_ORDER, (ngram - STOCK_ORDER - 1) // 2, None
        description, parts, penalty, bonus = model.with_name(DESCRIPTION_FILE), 0, 0.0, 0.0
        is_pretrained = False
        if model.name == MODEL_FILE and description.is_file():
            try:
                fields = json.loads(description.read_bytes())
                order, window = int(fields["order"]), int(fields["source_window"])
                preprocessing = Preprocessing.from_json(fields["preprocessing"])
                parts, is_pretrained = int(fields.get("parts", 0)), "is_pretrained" in fields
                penalty, bonus = (float(fields.get(key, 0)) for key in _SHIFTS)
            except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
                raise InputError(
                    description, None, f"the file is damaged ({error})", "Export the model again."
                ) from None
        return cls(
            path=model,
            source_vocab=model.with_name(SOURCE_FILE),
            target_vocab=model.with_name(TARGET_FILE),
            order=order,
            source_window=window,
            preprocessing=preprocessing,
            parts=parts,
            is_pretrained=is_pretrained,
            unknown_penalty=penalty,
            word_bonus=bonus,
        )

    def features(self) -> list["Files"]:
        """What a moses.ini should name, with one weight for all: the parts, or else the whole."""
        paths = [self.path.with_name(f"part-{k + 1}.nplm") for k in range(self.parts)]
        return [replace(self, path=path, parts=0) for path in paths] or [self]

    def read(self) -> tuple[Weights, list[str], list[str]]:
        """The weights, the source words and the target words, checked against one another.

        A target word's id is its index, and source ids continue after the last target id. The
        first word of each list stands for every word that the list lacks.
        """
        ngram = read_config(self.path)["ngram_size"]
        if self.order < 1 or self.source_window < 0 or ngram != self.order + self.width:
            raise InputError(
                self.path,
                None,
                f"its ngram_size is {ngram}, but order={self.order} and source_window="
                f"{self.source_window} make {self.order + self.width}",
                "Name the model in a moses.ini, with the order and source_window of its training.",
            )
        source, target = read_words(self.source_vocab), read_words(self.target_vocab)
        weights = read_weights(self.path)
        inputs, outputs = len(weights.embeddings), len(weights.output)
        if len(target) > outputs or len(target) + len(source) > inputs:
            raise InputError(
                self.path,
                None,
                f"it has {outputs:,} output and {inputs:,} input words, but {self.target_vocab} "
                f"lists {len(target):,} and {self.source_vocab} another {len(source):,}",
                "Give the vocabulary files that the model was trained with.",
            )
        return weights, source, target

    @property
    def width(self) -> int:
        """The words of the source window."""
        return 2 * self.source_window + 1


def read_words(path: StrPath) -> list[str]:
    """A vocabulary file: words separated by ASCII white space."""
    words = [word.decode() for _, block in read_blocks(path) for word in block.split()]
    if not words:
        raise InputError(path, None, "the vocabulary is empty", "Give a file of one word a line.")
    return words


def read_config(path: StrPath) -> dict[str, Any]:
    """The sizes and the activation_function at the top of a model file."""
    return _config(path, _lines(path, 1 << 16))


def read_weights(path: StrPath) -> Weights:
    """Read a model file. A second layer that changes nothing is left out."""
    lines = _lines(path, 1 << 23)
    config = _config(path, lines)
    ngram, inputs, outputs, width, hidden, last = (config[key] for key in _SIZES)
    shapes = {
        "input_embeddings": (inputs, width),
        "hidden_weights 1": (hidden or last, (ngram - 1) * width),
        "hidden_biases 1": (hidden or last, 1),
        "hidden_weights 2": (last, hidden),
        "hidden_biases 2": (last, 1),
        "output_weights": (outputs, last),
        "output_biases": (outputs, 1),
    }
    ignored = ["input_vocab", "output_vocab"]
    if not hidden:  # one hidden layer; the second is a dummy
        ignored += ["hidden_weights 2", "hidden_biases 2"]
    found = _matrices(path, lines, {k: v for k, v in shapes.items() if k not in ignored}, ignored)
    layers = [(found["hidden_weights 1"], found["hidden_biases 1"][:, 0])]
    activation = config["activation_function"]
    if hidden:
        matrix, bias = found["hidden_weights 2"], found["hidden_biases 2"][:, 0]
        if activation == "tanh" or bias.any() or not _is_identity(matrix):
            layers.append((matrix, bias))
    return Weights(
        embeddings=found["input_embeddings"],
        layers=tuple(layers),
        activation=activation,
        output=found["output_weights"],
        output_bias=found["output_biases"][:, 0],
    )


def _is_identity(matrix: Floats) -> bool:
    rows, columns = matrix.shape
    return bool(rows == columns == np.count_nonzero(matrix) and (matrix.diagonal() == 1).all())


def _lines(path: StrPath, block_bytes: int) -> _Lines:
    for first, block in read_blocks(path, block_bytes):
        yield from enumerate(map(bytes.strip, block.split(b"\n")[:-1]), first)


def _section(lines: _Lines) -> _Lines:
    return takewhile(lambda line: line[1], lines)


def _config(path: StrPath, lines: _Lines) -> dict[str, Any]:
    number, header = next((line for line in lines if line[1]), (1, b""))
    if header != b"\\config":
        raise InputError(path, number, "an NPLM model starts with the line \\config", _FIX)
    config: dict[str, Any] = {"activation_function": "rectifier"}
    for number, line in _section(lines):
        key, value = (*line.decode().split(maxsplit=1), "", "")[:2]
        if key in (*_SIZES, "vocab_size"):
            least = {"ngram_size": 2, "num_hidden": 0}.get(key, 1)
            if not (value.isdecimal() and len(value) < 10 and int(value) >= least):
                raise InputError(path, number, f"{key} cannot be {value[:40]!r}", _FIX)
            keys = ("input_vocab_size", "output_vocab_size") if key == "vocab_size" else (key,)
            config |= dict.fromkeys(keys, int(value))
        elif key == "activation_function" and value in ACTIVATIONS:
            config[key] = value
        elif key == "activation_function" or (key == "version" and value != "1"):
            raise InputError(path, number, f"{key} {value[:40]!r} is not supported", _FIX)
    if missing := [key for key in _SIZES if key not in config]:
        raise InputError(path, number, f"\\config lacks {', '.join(missing)}", _FIX)
    return config


def _matrices(
    path: StrPath, lines: _Lines, shapes: dict[str, tuple[int, int]], ignored: list[str]
) -> dict[str, Floats]:
    found = {}
    for number, line in lines:
        name = line.decode().removeprefix("\\")
        if name == "end":
            break
        if name in shapes:
            found[name] = _matrix(path, number, _section(lines), *shapes[name])
        elif name in ignored:
            for _ in _section(lines):
                pass
        elif line:
            raise InputError(path, number, f"{name[:40]!r} is not the name of a section", _FIX)
    else:
        raise InputError(path, None, "the file is cut short: it has no \\end", "Copy it again.")
    if missing := [name for name in shapes if name not in found]:
        raise InputError(path, None, f"the section \\{missing[0]} is missing", _FIX)
    return found


def _matrix(path: StrPath, header: int, lines: _Lines, rows: int, columns: int) -> Floats:
    """Memory follows the rows that are really there, not the sizes that the header claims."""
    parts = []
    while chunk := list(islice(lines, _ROWS_AT_ONCE)):
        part = _numbers([line for _, line in chunk], columns)
        if part is None:
            bad = next((n for n, line in chunk if _numbers([line], columns) is None), header)
            raise InputError(path, bad, f"this row should be {columns} finite numbers", _FIX)
        parts.append(part)
    if (count := sum(map(len, parts))) != rows:
        raise InputError(
            path, header, f"the section has {count:,} rows, but \\config implies {rows:,}", _FIX
        )
    return np.concatenate(parts)


def _numbers(lines: list[bytes], columns: int) -> Floats | None:
    try:
        part = np.loadtxt(lines, np.float32, comments=None, ndmin=2, encoding="ascii")
    except ValueError:
        return None
    return part if part.shape == (len(lines), columns) and np.isfinite(part).all() else None


def write(files: Files, weights: Weights, source: list[str], target: list[str]) -> None:
    """Write the model, its vocabularies, and the description that `Files.find` reads."""
    write_weights(files.path, weights)
    for path, words in ((files.source_vocab, source), (files.target_vocab, target)):
        path.write_bytes("".join(f"{word}\n" for word in words).encode())
    description = {
        key: getattr(files, key) for key in ("order", "source_window", "parts", *_SHIFTS)
    }
    description |= {"is_pretrained": True} if files.is_pretrained else {}
    description["preprocessing"] = files.preprocessing and files.preprocessing.as_json()
    files.path.with_name(DESCRIPTION_FILE).write_text(json.dumps(description, indent=2) + "\n")


def write_weights(path: Path, weights: Weights) -> None:
    """Write a model file in NPLM's text format."""
    with path.open("w", encoding="ascii", newline="\n") as stream:
        _print_weights(stream, weights)


def _print_weights(stream: TextIO, weights: Weights) -> None:
    (first, first_bias), *rest = weights.layers
    hidden = len(first)
    if rest:
        second, second_bias = rest[0]
    elif weights.activation == "tanh":
        hidden, second, second_bias = 0, np.zeros((1, 1), np.float32), np.zeros(1, np.float32)
    else:
        # Moses decides from an unset variable whether to run layer 2. With an identity there,
        # both decisions give the same value, since act(act(z)) = act(z).
        second, second_bias = np.eye(hidden, dtype=np.float32), np.zeros(hidden, np.float32)
    (inputs, width), (outputs, last) = weights.embeddings.shape, weights.output.shape
    sizes = (weights.inputs + 1, inputs, outputs, width, hidden, last)
    stream.write("\\config\nversion 1\n")
    stream.writelines(f"{key} {size}\n" for key, size in zip(_SIZES, sizes, strict=True))
    stream.write(f"activation_function {weights.activation}\n\n")
    sections = {
        "input_embeddings": weights.embeddings,
        "hidden_weights 1": first,
        "hidden_biases 1": first_bias,
        "hidden_weights 2": second,
        "hidden_biases 2": second_bias,
        "output_weights": weights.output,
        "output_biases": weights.output_bias,
    }
    for name, matrix in sections.items():
        rows = matrix.reshape(len(matrix), -1)
        layout = "\t".join(["%.9g"] * rows.shape[1]) + "\n"
        stream.write(f"\\{name}\n")
        stream.writelines(layout % tuple(row.tolist()) for row in rows)
        stream.write("\n")
    stream.write("\\end\n")
