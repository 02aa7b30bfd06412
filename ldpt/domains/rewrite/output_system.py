"""The moses.ini of a rewritten system, and what the user is told about it."""

from collections.abc import Iterator
from pathlib import Path

from ldpt.domains.rewrite.old_tables import OldTables, name_of
from ldpt.domains.rewrite.system_rewriter import IN_DOMAIN_LM, NewTable
from ldpt.domains.rewrite.table_rewriter import RewriteSettings
from ldpt.domains.seeds import HELD_OUT_TEXT, Seeds
from ldpt.moses import paths
from ldpt.moses.ini import CLASS_FEATURE, LANGUAGE_MODEL_TYPES, Ini
from ldpt.moses.ini_syntax import Feature
from ldpt.moses.system import pointed_at
from ldpt.moses.weights import weight_scale
from ldpt.runtime.files import StrPath
from ldpt.runtime.progress import log
from ldpt.store.manifest import Manifest
from ldpt.store.sequence_models import (
    CLASS_TABLE,
    OPERATIONS,
    extend_class_table,
    with_sequence_models,
)
from ldpt.system.default_ini import default_ini, free_name
from ldpt.system.input_tables import InputSystem
from ldpt.tables.layout import EVIDENCE_SCORES, LEXICAL, PHRASE_SCORES
from ldpt.tables.settings import EVIDENCE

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
_LM_WEIGHT = 0.25  # of the in-domain language model, beside the weights of train-model.perl
_OLD_LM_SHARE = 0.7  # of their weights that the others keep; with all, translations get too short
_OPERATIONS_OF_ALL, _OPERATIONS_OF_SEED = "OSM0", "SeedOSM0"  # the names of these features
_SEED_SHARE = 0.5  # of the usual weights, for a model of operations that knows only the seed


def why_no_operations(given: InputSystem, old: OldTables, seeds: Seeds) -> str | None:
    """The reason why the system cannot get an operation sequence model, if there is one."""
    if given.whole.ini and given.whole.ini.legacy:
        return "an ini of the legacy form cannot hold one"
    if not all(table.imported.has_links for table in old.phrases):
        return "the phrase table has no word links"
    return None if seeds.mix or seeds.seeds else "it needs translated pairs"


def takes_classes(given: InputSystem, old: OldTables) -> bool:
    """Whether word classes can be its second factor: it has one phrase table and no factors."""
    features = given.whole.ini.features if given.whole.ini else []
    factors = {v for f in features for key, v in f.options.items() if key.endswith("factor")}
    is_taken = any(feature.name in (CLASS_FEATURE, "ClassLM0") for feature in features)
    return len(old.phrases) == 1 and factors <= {"0"} and not (given.whole.unread or is_taken)


def system_ini(
    given: InputSystem,
    tables: list[NewTable],
    manifest: Manifest,
    draft: Path,
    output: Path,
) -> Ini:
    """The system's own ini with the new tables and models. Bare tables get a default ini."""
    ini, root = given.system.ini, output.resolve()
    if ini is None:
        return default_ini(manifest, root)
    features = [(new.old.text.feature, new.stored) for new in tables if new.old.text.feature]
    files = {feature.name: stored[-1].file for feature, stored in features}
    for feature in ini.of_type("Generation"):
        if feature.name == CLASS_FEATURE and manifest.summary["added"]:
            extend_class_table(paths.locate(feature), draft)
            files[feature.name] = CLASS_TABLE
    replaced = replaced_models(given, manifest)
    ini, scale = pointed_at(ini, files | replaced, output), weight_scale(ini)
    for feature, new in ((t.old.text.feature, t) for t in tables if t.old.text.feature):
        if not new.stored[0].reordering:
            ini = _with_added_scores(ini, feature, new, scale)
        elif len(new.stored) > 1:
            ini = _with_added_table(ini, feature, paths.spell(root / new.stored[0].file, root))
    if IN_DOMAIN_LM in manifest.language_models:
        ini = _with_language_model(ini, replaced, root, scale)
    if manifest.sequence_models and OPERATIONS not in replaced.values():
        ini = _with_operations(ini, _operations_name(manifest), root, scale)
    classes = [file for file in manifest.sequence_models if file != OPERATIONS]
    return with_sequence_models(ini, root, classes).with_preprocessing(None)


def replaced_models(given: InputSystem, manifest: Manifest) -> dict[str, str]:
    """The features that ldpt made for the role of a new n-gram model, each with the new file."""
    found: dict[str, str] = {}
    for feature in given.whole.ini.features if given.whole.ini else ():
        file = Path(feature.options.get("path", "")).name
        if (file == IN_DOMAIN_LM.path and IN_DOMAIN_LM in manifest.language_models) or (
            file in manifest.sequence_models and feature.name == _operations_name(manifest)
        ):
            found.setdefault(file, feature.name)
    return {name: file for file, name in found.items()}


def _operations_name(manifest: Manifest) -> str:
    return _OPERATIONS_OF_ALL if manifest.summary["method"] == "sentences" else _OPERATIONS_OF_SEED


def _with_language_model(ini: Ini, replaced: dict[str, str], root: Path, scale: float) -> Ini:
    """The ini with the in-domain model. Its probability of <unk> means little, so that is tuned."""
    for name in (name for name, file in replaced.items() if file == IN_DOMAIN_LM.path):
        return ini.with_changed(name, {"order": IN_DOMAIN_LM.order})
    for old in (feature for feature in ini.of_type(*LANGUAGE_MODEL_TYPES) if feature.is_of_words):
        weights = ini.weights.get(old.name, ())
        ini = ini.with_changed(old.name, weights=[_OLD_LM_SHARE * weight for weight in weights])
    path = paths.spell(root / IN_DOMAIN_LM.path, root)
    line = f"KENLM name={free_name(ini, 'LM')} factor=0 path={path} order={IN_DOMAIN_LM.order}"
    if ini.legacy:
        return ini.with_feature(line, [scale * _LM_WEIGHT])
    return ini.with_feature(f"{line} oov-feature=1", [scale * _LM_WEIGHT, 0])


def _with_operations(ini: Ini, name: str, root: Path, scale: float) -> Ini:
    """The ini with the new model of operations. Beside another, it has only its probability."""
    usual = with_sequence_models(Ini(ini.path, ["[feature]", "[weight]"]), root, [OPERATIONS])
    share = _SEED_SHARE if name == _OPERATIONS_OF_SEED else 1
    weights = [scale * share * weight for weight in usual.weights[_OPERATIONS_OF_ALL]]
    if any(feature.name == name for feature in ini.features):
        name = free_name(ini, "OSM")
    line = f"OpSequenceModel name={name} path={paths.spell(root / OPERATIONS, root)}"
    if ini.of_type("OpSequenceModel"):
        return ini.with_feature(f"{line} num-features=1 support-features=no", weights[:1])
    return ini.with_feature(f"{line} num-features=5", weights)


def _with_added_scores(ini: Ini, feature: Feature, new: NewTable, scale: float) -> Ini:
    """The ini with a phrase table's further scores. An old score and its twin share a weight."""
    before, scores = new.old.imported.scores, new.stored[0].layout.scores
    if len(scores) == len(before):
        return ini
    known = {score: scale * weight for score, weight in EVIDENCE_SCORES.items()}
    known |= dict(zip(before, ini.weights_of(feature, len(before)), strict=True))
    stems = [score if score in known else score.removeprefix("base_") for score in scores]
    weights = [known[stem] / stems.count(stem) for stem in stems]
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
    tables_of_ini += map(ini.feature, replaced_models(given, manifest))
    for feature in ini.features:
        if feature not in tables_of_ini and paths.written_paths(feature):
            kind = _KINDS.get(feature.type, f"a model of the type {feature.type}")
            of_words = feature.type == "KENLM" and feature.is_of_words
            if of_words and IN_DOMAIN_LM not in manifest.language_models:
                kind += "; `ldpt ini --add-lm` adds an in-domain one"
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
    renewed = (*PHRASE_SCORES, *(() if method == "interpolation" else EVIDENCE_SCORES))
    if extra := [score for score in old.scores if score not in renewed]:
        yield f"{', '.join(extra)}: their meaning is unknown; added pairs have the median"
    if method != "interpolation" and not old.has_links and {*LEXICAL} & {*old.scores}:
        yield "the lexical weights: the table has no word links"
    if method == "interpolation" and smoothing != "none":
        yield "the smoothing: the table has no counts, and there is no --corpus"


def kind_of_scores(settings: RewriteSettings, tables: list[NewTable]) -> str:
    """--scores for the manifest, where "evidence" promises the ten scores of `adapt`."""
    is_usual = tables[0].stored[0].layout.scores == (*PHRASE_SCORES, *EVIDENCE_SCORES)
    return "replace" if settings.scores == EVIDENCE and not is_usual else settings.scores


def not_added(
    given: InputSystem,
    settings: RewriteSettings,
    tables: list[NewTable],
    manifest: Manifest,
    no_operations: str | None,
) -> list[str]:
    """Each feature that could not be added, with the reason."""
    if settings.tables_only:
        return []
    parts, ini = [], given.whole.ini
    if settings.scores == EVIDENCE and any(t.summary["method"] == "interpolation" for t in tables):
        parts.append("the evidence scores: the table has no counts, and there is no --corpus")
    if IN_DOMAIN_LM not in manifest.language_models:
        parts.append("an in-domain language model: the sample has no target text")
    elif ini and ini.legacy:
        parts.append("oov-feature: an ini of the legacy form cannot hold it")
    if no_operations:
        parts.append(f"an operation sequence model: {no_operations}")
    if not ini:
        parts.append("your language model: no moses.ini was given; use `ldpt ini --add-lm`")
    return parts


def summarise(manifest: Manifest, tables: list[NewTable], output: StrPath) -> None:
    """Tell the user how the system was adapted, and what was left as it was."""
    found, smoothing = manifest.summary, manifest.settings["smoothing"]
    added = f", {found['added']:,} of them new from the seed" * ("pruning" not in found)
    lines = [
        f"Wrote {output}: {manifest.tables[0].entries:,} phrase pairs{added}."
        f"\n  The table was adapted {_METHODS[found['method']]}."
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
    if manifest.sequence_models:
        lines.append(f"Added an operation sequence model: {OPERATIONS}.")
    lines += [f"Not added: {part}." for part in found["not_added"]]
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
    if "scores" not in found.get("tuning", {}):
        log.warning("The scores have changed, so the weights in moses.ini need retuning.")
