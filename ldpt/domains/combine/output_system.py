"""The moses.ini of a combined system, which keeps the features of its inputs."""

from pathlib import Path
from typing import NamedTuple

from ldpt.moses import paths
from ldpt.moses.ini import CLASS_FEATURE, JOINT_TYPES, LANGUAGE_MODEL_TYPES, TABLE_TYPES, Ini
from ldpt.moses.ini_syntax import Feature
from ldpt.moses.weights import weight_scale
from ldpt.runtime.progress import log
from ldpt.store.sequence_models import CLASS_TABLE, extend_class_table
from ldpt.system.default_ini import free_name
from ldpt.system.input_tables import InputSystem

_PLAIN = ("UnknownWordPenalty", "WordPenalty", "PhrasePenalty", "Distortion")


class KeptFeature(NamedTuple):
    """A feature of an input that the default ini lacks."""

    ini: Ini  # with absolute paths
    feature: Feature


def further_features(inputs: list[InputSystem], root: Path, *, lms: bool) -> list[KeptFeature]:
    """Those of each type from the first input that has any. `lms` keeps models of words too."""
    kept, owners = [], dict[tuple[str, bool], InputSystem]()
    for given in inputs:
        if not given.whole.ini:
            continue
        ini = given.whole.ini.with_absolute_paths(root)
        built = ini.of_type(*_PLAIN, *TABLE_TYPES, "LexicalReordering")
        for feature in (feature for feature in ini.features if feature not in built):
            is_lm = feature.type in LANGUAGE_MODEL_TYPES and feature.is_of_words
            if is_lm and (not lms or (feature.type == "KENLM" and _found(feature))):
                continue  # the manifest has it
            if feature.type == "Generation" and feature.name != CLASS_FEATURE:
                raise feature.error(
                    f"{feature.name} generates factors, which the other models' words would lack",
                    "Give the tables in place of the ini.",
                )
            if (owner := owners.setdefault((feature.type, is_lm), given)) is given:
                kept.append(KeptFeature(ini, feature))
            else:
                message = "%s: left out %s, as the result has the %s of %s."
                log.warning(message, given.name, feature.name, feature.type, owner.name)
    return kept


def check_links(kept: list[KeptFeature]) -> None:
    """Refuse the features that cannot work with a table without word links."""
    for _, feature in kept:
        if feature.type.startswith(("OpSequenceModel", *JOINT_TYPES)):
            raise feature.error(
                f"{feature.name} needs word links, which one of the phrase tables lacks",
                "To go without it, give the tables in place of the ini.",
            )


def with_oov_features(ini: Ini, inputs: list[InputSystem]) -> Ini:
    """Give each language model the oov-feature that it has in an input."""
    theirs = (f for each in inputs if each.whole.ini for f in each.whole.ini.of_type("KENLM"))
    files = {_found(f) for f in theirs if f.options.get("oov-feature", "0") not in ("0", "false")}
    for feature in ini.of_type("KENLM"):
        if _found(feature) in files - {None}:
            ini = ini.with_changed(
                feature.name, {"oov-feature": 1}, [ini.weights[feature.name][0], 0]
            )
    return ini


def with_features(ini: Ini, kept: list[KeptFeature], draft: Path) -> Ini:
    """Add the features, with their weights in scale with the ini's. `draft` has the new tables."""
    own_scale, root = weight_scale(ini), ini.path.parent
    for old, feature in kept:
        is_taken = any(own.name == feature.name for own in ini.features)
        name = free_name(ini, feature.type) if is_taken else feature.name
        options, scale = {**feature.options, "name": name}, own_scale / weight_scale(old)
        if feature.name == CLASS_FEATURE:
            extend_class_table(paths.locate(feature), draft)
            options["path"] = paths.spell(root / CLASS_TABLE, root)
            ini = ini.with_values("mapping", ["0 G 0"])
        line = " ".join([feature.type, *(f"{key}={value}" for key, value in options.items())])
        ini = ini.with_feature(line, [scale * w for w in old.weights.get(feature.name, ())])
        sparse = [
            f"{name}{key.removeprefix(feature.name)}= {scale * weights[0]:g}"
            for key, weights in old.weights.items()
            if key.startswith(f"{feature.name}_")
        ]
        ini = ini.with_values("weight", sparse)
    return ini


def _found(feature: Feature) -> Path | None:
    found = paths.search(feature.value.path, feature.option("path"))
    return found[0].resolve() if found else None
