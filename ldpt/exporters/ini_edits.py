"""The changes that `ldpt ini` makes to the moses.ini of a model or export folder."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ldpt.decode.features import score_count
from ldpt.decode.features.language_model import LanguageModelFeature
from ldpt.moses import paths
from ldpt.moses.ini import TABLE_TYPES, Ini
from ldpt.moses.ini_syntax import Feature, Value, read_features
from ldpt.moses.weights import new_weight, warn_if_degenerate, weight_scale
from ldpt.runtime.errors import InputError, SettingsError
from ldpt.runtime.files import StrPath
from ldpt.runtime.outputs import protect_inputs
from ldpt.runtime.progress import log
from ldpt.store.manifest import Manifest
from ldpt.store.user_lm import users_model
from ldpt.system.default_ini import LM_WEIGHT, default_ini, with_language_models
from ldpt.tables.layout import EVIDENCE_SCORES, PHRASE_SCORES

_USUAL, _MORE = len(PHRASE_SCORES), len(EVIDENCE_SCORES)
_ADDED_BY_EVIDENCE: dict[tuple[str, int, int | None], int] = {
    ("PhraseDictionaryMemory", _USUAL, _USUAL + _MORE): _MORE,
    ("KENLM", 1, 2): 1,
}


@dataclass(frozen=True, slots=True)
class Placement:
    """Where a model lies, where Moses will find it, and where its new ini goes."""

    folder: Path
    root: Path | None  # the folder's path for Moses, if that is another
    output: Path

    @property
    def working_folder(self) -> Path:
        """The folder at which relative paths start, if the ini needs any."""
        return self.root or self.output.resolve().parent

    def spell(self, file: Path) -> str:
        """The path by which the new ini names `file`, which the ini must not overwrite."""
        protect_inputs(self.output, [file])
        real = file.parent.resolve() / file.name
        if real.is_relative_to(self.folder):
            file = (self.root or self.folder) / real.relative_to(self.folder)
        return paths.spell(file, self.working_folder)


def reset_ini(model: Path, present: Ini | None) -> Ini:
    """The ini that the model's manifest gives, with any further features of the present one."""
    manifest = Manifest.read(model)
    if present is None:
        return default_ini(manifest, model)
    # The present ini says which of these models is which: a rewritten system may have two.
    further = (
        ()
        if present.of_type("OpSequenceModel") and manifest.command == "rewrite"
        else manifest.sequence_models
    )
    ini = default_ini(replace(manifest, sequence_models=further), model)
    files = {model / table.file for table in manifest.tables}
    own = [f for f in present.features if model / f.options.get("path", "") in files]
    models = [] if _word_models(ini) else _word_models(present)
    ini = with_features_of(ini, present.without_features(own))
    shared = {m.name: [round(LM_WEIGHT / len(models), 4), 0][: score_count(m)] for m in models}
    return ini.with_weights(shared)


def with_features_of(ini: Ini, other: Ini) -> Ini:
    """Add those features of `other` whose names the ini lacks, with starting weights."""
    names = {feature.name for feature in ini.features}
    for feature in other.with_absolute_paths().features:
        if feature.name not in names:
            options = (f"{k}={v}" for k, v in feature.options.items() if k != "name")
            line = " ".join([feature.type, f"name={feature.name}", *options])
            ini = with_feature_line(ini, line, len(other.weights.get(feature.name, ())))
    return ini


def _word_models(ini: Ini) -> list[Feature]:
    """The language models of words, as opposed to word classes or other factors."""
    models = ini.of_type(*LanguageModelFeature.types)
    return [feature for feature in models if feature.is_of_words]


def with_respelt_paths(ini: Ini, place: paths.Spelling) -> Ini:
    """Spell again each path that leads to a file, and warn of the others."""

    def respelt(written: str) -> str:
        if found := paths.search(ini.path, written):
            return place(found[0])
        log.warning("%s names %s, which is not on this machine.", ini.path, written)
        return written

    return ini.with_paths(respelt)


def with_users_lms(
    ini: Ini, instead: Sequence[StrPath], beside: Sequence[StrPath], place: paths.Spelling
) -> Ini:
    """Put ARPA or KenLM files in place of the ini's language models, and others beside them.

    Models that replace others take over their weight.
    """
    old = _word_models(ini)
    total = sum(ini.weights.get(feature.name, (0,))[0] for feature in old)
    if total <= 0:
        total = LM_WEIGHT * weight_scale(ini)
    if instead:
        ini, old = ini.without_features(old), []
    present = {feature.options.get("path") for feature in old}
    orders = {place(Path(m.path)): m.order for m in map(users_model, (*instead, *beside))}
    new = [(path, order) for path, order in orders.items() if path not in present]
    return with_language_models(ini, new, total)


def with_feature_line(ini: Ini, line: str, scores: int = 0) -> Ini:
    """Add a line of [feature], unless the ini has it. `scores` counts for an unknown type."""
    value = Value(Path("--feature"), 1, line.strip())
    if not value.tokens or "#" in line or "\n" in line or value.text.startswith("["):
        raise SettingsError(f"--feature cannot be {line!r}", "Give one line: Type key=value ...")
    try:
        (new,) = read_features([value])
        count = score_count(new)
    except InputError as error:
        raise SettingsError(f"--feature: {error.cause}", error.fix) from None
    if any((new.type, new.options) == (old.type, old.options) for old in ini.features):
        return ini
    if new.type.startswith(TABLE_TYPES):  # an alternative to the other tables
        mapping = ini.sections.get("mapping", [])
        path = len({["0", *value.tokens][-3] for value in mapping if len(value.tokens) > 1})
        steps = [f"{path} T {len(ini.of_type(*TABLE_TYPES))}"]
        steps += [f"{path} G {k}" for k in range(len(ini.of_type("Generation")))]
        ini = ini.with_values("mapping", steps)
    if new.type == "Generation":
        ini = ini.with_values("mapping", [f"0 G {len(ini.of_type(new.type))}"])
    weight = 0 if new.options.get("tuneable") == "false" else new_weight(ini)
    return ini.with_feature(value.text, [weight] * (count or scores))


def with_checked_weights(ini: Ini, weights: Mapping[str, Sequence[float]]) -> Ini:
    """Set weights that the user gave, after checking that each feature has as many scores.

    The scores that `--scores evidence` adds get the weight 0 if only the usual ones are given.
    """
    weights = dict(weights)
    for name, numbers in weights.items():
        count = score_count(feature := ini.feature(name))
        if added := _ADDED_BY_EVIDENCE.get((feature.type, len(numbers), count)):
            weights[name] = numbers = [*numbers, *[0.0] * added]
        if not (len(numbers) and all(map(math.isfinite, numbers))):
            raise SettingsError(f"the weights of {name} must be finite numbers")
        if count not in (None, len(numbers)):
            raise SettingsError(
                f"{name} has {count} scores, but {len(numbers)} weights were given",
                "Give one weight for each score.",
            )
    return ini.with_weights(weights)


def with_weights_of(ini: Ini, other: Ini) -> Ini:
    """Take the weights that `other` has for features of the same names.

    Orientations of another kind all get the mean of the old ones' weights.
    """
    theirs = dict(other.weights)
    for feature in ini.of_type("LexicalReordering"):
        old, count = theirs.get(feature.name), score_count(feature)
        if old and count and len(old) != count:
            theirs[feature.name] = (sum(old) / len(old),) * count
    return with_checked_weights(
        ini, {f.name: theirs[f.name] for f in ini.features if f.name in theirs}
    )


def check_for_moses(ini: Ini, folder: Path) -> None:
    """Stop at what Moses would refuse, and warn of what it would silently get wrong."""
    for stray in ini.stray_weights():
        raise stray.error("these weights belong to no feature", "Remove them, or add --reset.")
    for feature in ini.features:
        if (count := score_count(feature)) is not None:
            ini.weights_of(feature, count)
        if feature.name not in ini.weights and feature.type != "UnknownWordPenalty":
            log.warning("%s has no weights, so Moses will use 1. See --weight.", feature.name)
    warn_if_degenerate(ini)
    for feature in ini.of_type("LexicalReordering"):
        paths.warn_if_hidden(folder / Path(feature.option("path")).name)
