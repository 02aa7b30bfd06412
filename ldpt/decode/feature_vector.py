"""The features of a moses.ini as one vector of scores, with their weights."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from ldpt.decode.features import BY_TYPE, FEATURES, score_count
from ldpt.decode.features.base import FeatureFunction
from ldpt.decode.switches import (
    USE_MOSES,
    Switches,
    boolean,
    refuse_unsupported_sections,
    warn_once,
)
from ldpt.moses.ini import Ini
from ldpt.moses.ini_syntax import Feature
from ldpt.runtime.errors import InputError
from ldpt.runtime.kernels import Array

F = TypeVar("F", bound=FeatureFunction)

_COMMON_KEYS = ("num-features", "tuneable", "verbosity", "filterable")
_FACTOR_KEYS = ("input-factor", "output-factor", "factor")


class Features:
    """Every score of an ini, in the order of Moses's n-best lists: features with state first.

    Making one reads no model, and refuses an ini that the decoder does not support.
    """

    def __init__(self, ini: Ini) -> None:
        for line in ini.features:
            _check_line(line)
        refuse_unsupported_sections(ini)
        _check_weight_names(ini)
        self.ini, self.switches = ini, Switches.of(ini)
        self.columns: dict[str, slice] = {}  # by the name of the line
        self.scores_with_state = 0
        weights: list[float] = []
        for line in sorted(ini.features, key=lambda line: not BY_TYPE[line.type].kernel):
            count = score_count(line) or 0
            self.columns[line.name] = slice(len(weights), len(weights) + count)
            self.scores_with_state += count if BY_TYPE[line.type].kernel else 0
            weights += ini.weights_of(line, count)
        self.weights = np.array(weights)
        self.functions = [kind(ini, self.columns) for kind in FEATURES]
        # The features that n-best lists show and tuning may change.
        self.tuned = {n: own for n, own in self.columns.items() if _is_tuned(ini.feature(n))}

    def function(self, kind: type[F]) -> F:
        """The object that serves the lines of this kind."""
        return next(function for function in self.functions if isinstance(function, kind))

    def size_of(self, weights: Array) -> float:
        """The sum of the absolute tuned weights, which is the scale of a model score."""
        return float(sum(np.abs(weights[columns]).sum() for columns in self.tuned.values())) or 1.0

    @property
    def table_columns(self) -> Array:
        """The scores that come from tables of phrase pairs."""
        return _columns_of(function for function in self.functions if function.has_tables)

    @property
    def costly_columns(self) -> Array:
        """The scores that an index stores for the source phrases with many entries."""
        return _columns_of(function for function in self.functions if function.is_costly)

    @property
    def estimated(self) -> Array:
        """Which scores count in the estimates that rank translation options."""
        mask = np.zeros(len(self.weights), np.bool_)
        for function in self.functions:
            for columns in function.columns:
                mask[columns] = function.in_estimate
        return mask


def _columns_of(functions: Iterable[FeatureFunction]) -> Array:
    parts = (part for function in functions for part in function.columns)
    return np.array([k for part in parts for k in range(part.start, part.stop)], np.int64)


def _is_tuned(line: Feature) -> bool:
    return boolean(line.options.get("tuneable", str(BY_TYPE[line.type].tuneable)), line.value)


def _check_line(line: Feature) -> None:
    if line.type not in BY_TYPE:
        raise line.error(f"the decoder does not have the feature {line.type}", USE_MOSES)
    for key, text in line.options.items():
        is_known = text == "0" or (key, text) in BY_TYPE[line.type].factors
        if (key in _FACTOR_KEYS and not is_known) or key.startswith("sparse"):
            raise line.error(f"the decoder does not support {key}={text}", USE_MOSES)
        if key not in (*_COMMON_KEYS, *BY_TYPE[line.type].keys):
            warn_once(f"{line.value.path}:{line.value.line}: the decoder ignores {key[:40]}=.")
    BY_TYPE[line.type].check(line)


def _check_weight_names(ini: Ini) -> None:
    for value in ini.stray_weights():
        raise value.error("this weight belongs to no feature", "Correct its name, or remove it.")
    names = {line.name for line in ini.features}
    for name, weights in ini.weights.items():
        if name not in names and any(weights):
            cause = f"the decoder does not have sparse features such as {name}"
            raise InputError(ini.path, None, cause, USE_MOSES)
