"""The moses.ini of a rewritten system, and what the user is told about it."""

from collections.abc import Iterator
from pathlib import Path

from ldpt.bitext import Side
from ldpt.domains.rewrite.old_tables import OldTables, name_of
from ldpt.domains.rewrite.system_rewriter import IN_DOMAIN_LM, NewTable
from ldpt.domains.seeds import HELD_OUT_TEXT
from ldpt.moses import paths
from ldpt.moses.ini import CLASS_FEATURE, Ini
from ldpt.moses.ini_syntax import Feature
from ldpt.moses.system import pointed_at
from ldpt.moses.weights import weight_scale
from ldpt.runtime.files import StrPath
from ldpt.runtime.progress import log
from ldpt.store.manifest import Manifest
from ldpt.store.sequence_models import CLASS_TABLE, extend_class_table
from ldpt.system.default_ini import LM_WEIGHT, free_name, with_language_models
from ldpt.system.input_tables import InputSystem
from ldpt.tables.layout import LEXICAL, PHRASE_SCORES

_METHODS = {
    "sentences": "by the relevance of the corpus's sentences",
    "words": "by the relevance of each entry's words",
    "interpolation": "by interpolation with the seed's table, as it has no counts",
}
_KINDS = {  # of the features that have a model file, by their type
    "KENLM": "a language model",
    "OpSequenceModel": "an operation sequence model",
    "BilingualNPLM": "a neural joint model",
    "JointModel": "a neural joint model",
    "BilingualMixture": "a mixture of neural joint models",
    "Generation": "a generation table",
}
_FEW_RECOUNTED = 0.9


def system_ini(
    given: InputSystem,
    tables: list[NewTable],
    text: Side,
    manifest: Manifest,
    draft: Path,
    output: Path,
) -> Ini | None:
    """The system's own ini, if it has one, changed only where it must be.

    `text` is the target side of what was read, whose words the added pairs may have.
    """
    ini, root = given.system.ini, output.resolve()
    if ini is None:
        return None
    features = [(new.old.text.feature, new.stored) for new in tables if new.old.text.feature]
    files = {feature.name: stored[-1].file for feature, stored in features}
    for feature in ini.of_type("Generation"):
        if feature.name == CLASS_FEATURE and manifest.summary["added"]:
            extend_class_table(paths.locate(feature), text, draft)
            files[feature.name] = CLASS_TABLE
    ini = pointed_at(ini, files, output)
    for feature, (new, *_) in features if manifest.settings["scores"] == "add" else ():
        if new.reordering:
            ini = _with_added_table(ini, feature, paths.spell(root / new.file, root))
        else:
            ini = _with_added_scores(ini, feature, new.layout.scores)
    if IN_DOMAIN_LM in manifest.language_models:
        model = paths.spell(root / IN_DOMAIN_LM.path, root), IN_DOMAIN_LM.order
        ini = with_language_models(ini, [model], LM_WEIGHT * weight_scale(ini))
    return ini.with_preprocessing(None)


def _with_added_scores(ini: Ini, feature: Feature, scores: tuple[str, ...]) -> Ini:
    """The ini with more scores in a phrase table. A new score shares the old one's weight."""
    stems = [score.removeprefix("base_") for score in scores]
    old = dict(zip(stems, ini.weights_of(feature, len(set(stems))), strict=False))
    weights = [old[stem] / stems.count(stem) for stem in stems]
    return ini.with_changed(feature.name, {"num-features": len(scores)}, weights)


def _with_added_table(ini: Ini, feature: Feature, path: str) -> Ini:
    """The ini with a second reordering table beside `feature`. Each gets half of the weights."""
    halves = [weight / 2 for weight in ini.weights_of(feature, feature.integer("num-features"))]
    options = {**feature.options, "name": free_name(ini, feature.type), "path": path}
    line = " ".join([feature.type, *(f"{key}={value}" for key, value in options.items())])
    return ini.with_changed(feature.name, weights=halves).with_feature(line, halves)


def not_adapted(
    given: InputSystem, old: OldTables, tables: list[NewTable], manifest: Manifest
) -> list[str]:
    """Each part of the system that stays as it was, with the reason."""
    parts, several = [*given.whole.unread, *old.left_alone], len(tables) > len(given.system.tables)
    for new in tables:
        name = f"in {name_of(new.old.text)}, " if several else ""
        parts += [name + part for part in _unchanged_in(new, manifest.settings["smoothing"])]
    if not (ini := given.system.ini):
        return parts + ["reordering: no reordering table was given"] * (not old.reordering)
    tables_of_ini = ini.of_type("PhraseDictionary", "ProbingPT", "LexicalReordering")
    for feature in ini.features:
        if feature not in tables_of_ini and paths.written_paths(feature):
            kind = _KINDS.get(feature.type, f"a model of the type {feature.type}")
            of_words = feature.type == "KENLM" and feature.is_of_words
            if of_words and IN_DOMAIN_LM not in manifest.language_models:
                kind += "; add an in-domain one with --in-domain-target or `ldpt ini --add-lm`"
            if feature.type == "Generation" and feature.name != CLASS_FEATURE:
                kind += "; Moses cannot use an added pair with a word that this table lacks"
            parts.append(f"{feature.name}: {kind}")
    return parts


def _unchanged_in(new: NewTable, smoothing: str) -> Iterator[str]:
    """The figures of a rewritten table that stay as they were."""
    old, method = new.old.imported, new.summary["method"]
    if old.stored.reordering:
        if method != "sentences":
            yield "the reordering of pairs that the seed lacks: that needs --corpus"
        return
    if extra := [score for score in old.scores if score not in PHRASE_SCORES]:
        yield f"{', '.join(extra)}: their meaning is unknown; added pairs have the median"
    if method != "interpolation" and not old.has_links and {*LEXICAL} & {*old.scores}:
        yield "the lexical weights: the table has no word links"
    if method == "interpolation" and smoothing != "none":
        yield "the smoothing: the table has no counts, and there is no --corpus"


def summarise(manifest: Manifest, tables: list[NewTable], output: StrPath) -> None:
    """Tell the user how the system was adapted, and what was left as it was."""
    found, smoothing = manifest.summary, manifest.settings["smoothing"]
    lines = [
        f"Wrote {output}: {manifest.tables[0].entries:,} phrase pairs, {found['added']:,} of them "
        f"new from the seed.\n  The table was adapted {_METHODS[found['method']]}."
    ]
    if "mean_weight" in found:
        lines.append(f"An old occurrence weighs {found['mean_weight']:.3f}; one of the seed, 1.")
    if found.get("cross_entropy_after") is not None:
        text = HELD_OUT_TEXT[found["held_out"]]
        lines.append(
            f"Cross-entropy of {text}: {found['cross_entropy_before']:.3f} unweighted -> "
            f"{found['cross_entropy_after']:.3f} bits (lower is better)"
        )
    if found.get("was_smoothed") and smoothing != "none":
        lines.append(f"{smoothing} replaces the table's own smoothing; --smoothing none keeps it.")
    for new in tables[1:] if len(tables) > 2 or not tables[-1].stored[0].reordering else ():
        how = "" if new.stored[0].reordering else f", {_METHODS[new.summary['method']]}"
        lines.append(f"{name_of(new.old.text)} was adapted too{how}: {new.stored[0].file}.")
    if IN_DOMAIN_LM in manifest.language_models:
        lines.append(f"Added a language model of the in-domain text: {IN_DOMAIN_LM.path}.")
    lines += [f"Not adapted: {part}." for part in found["not_adapted"]]
    log.info("%s", "\n  ".join(lines))
    if found["held_out"] is None:
        log.info("The weights are not calibrated. That takes translated pairs, such as --dev.")
    elif found["method"] != "interpolation" and found["cross_entropy_after"] is None:
        log.warning(
            "The tables have no phrase pair of the held-out text, so the weights could not be "
            "calibrated. Give a larger seed, or --dev."
        )
    if found["method"] == "sentences" and found["recounted"] < _FEW_RECOUNTED:
        log.warning(
            "The corpus gives only %.0f%% of the table's pairs; the others were weighted by their "
            "words. Give the corpus that the system was trained on, with the same links.",
            100 * found["recounted"],
        )
    log.warning("The scores have changed, so the weights in moses.ini need retuning.")
