"""The moses.ini of a model, with the features and starting weights of train-model.perl."""

from collections.abc import Sequence
from pathlib import Path

from ldpt.moses.folders import INI_FILE
from ldpt.moses.ini import Ini
from ldpt.moses.paths import spell
from ldpt.store.language_models import IN_DOMAIN_FILE
from ldpt.store.manifest import Manifest
from ldpt.store.sequence_models import with_sequence_models
from ldpt.tables.layout import EVIDENCE_SCORES, PHRASE_SCORES, StoredTable

TABLE_WEIGHT, REORDERING_WEIGHT, LM_WEIGHT = 0.2, 0.3, 0.5
_FACTORS = "input-factor=0 output-factor=0"
_OPENING = """\
[input-factors]
0

[mapping]

[distortion-limit]
6

[feature]

[weight]"""


def default_ini(manifest: Manifest, root: Path) -> Ini:
    """The ini of a model in the absolute folder `root`. Several phrase tables are alternatives."""
    ini = Ini(root / INI_FILE, _OPENING.split("\n"))
    for name, weight in (("UnknownWordPenalty", 1), ("WordPenalty", -1), ("PhrasePenalty", 0.2)):
        ini = ini.with_feature(name, [weight])
    for number, table in enumerate(t for t in manifest.tables if t.reordering is None):
        ini = ini.with_values("mapping", [f"{number} T {number}"]).with_feature(
            f"PhraseDictionaryMemory name=TranslationModel{number} {_counted(table)} "
            f"path={spell(root / table.file, root)} {_FACTORS}",
            _table_weights(table),
        )
    for number, table in enumerate(t for t in manifest.tables if t.reordering is not None):
        ini = ini.with_feature(
            f"LexicalReordering name=LexicalReordering{number} {_counted(table)} "
            f"type={table.reordering}-allff {_FACTORS} path={spell(root / table.file, root)}",
            [REORDERING_WEIGHT] * len(table.layout.scores),
        )
    ini = ini.with_feature("Distortion", [REORDERING_WEIGHT])
    models = [(spell(root / model.path, root), model.order) for model in manifest.language_models]
    ini = with_language_models(ini, models)
    if manifest.tables and {*EVIDENCE_SCORES} <= {*manifest.tables[0].layout.scores}:
        ini = _for_evidence_scores(ini, manifest)
    return with_sequence_models(ini, root, manifest.sequence_models)


def _for_evidence_scores(ini: Ini, manifest: Manifest) -> Ini:
    """Start near the mean of tuned systems. With ten scores, Moses's weights are far off."""
    weights = {"WordPenalty0": [-0.4], "PhrasePenalty0": [0.1], "Distortion0": [0.2]}
    known = dict(zip(PHRASE_SCORES, (0.2, 0.2, 0.35, 0.1), strict=True)) | EVIDENCE_SCORES
    scores = zip(manifest.tables[0].layout.scores, ini.weights["TranslationModel0"], strict=True)
    weights["TranslationModel0"] = [known.get(score, weight) for score, weight in scores]
    for table in (table for table in manifest.tables if table.reordering):
        swaps = (score.endswith("swap") for score in table.layout.scores)
        weights["LexicalReordering0"] = [0.15 if is_swap else 0.375 for is_swap in swaps]
    for model, feature in zip(manifest.language_models, ini.of_type("KENLM"), strict=True):
        # A small model's probability of <unk> means little, so tuning gets to set it.
        if model.path == IN_DOMAIN_FILE:
            ini = ini.with_changed(feature.name, {"oov-feature": 1}, [0.15, 0])
        else:
            weights[feature.name] = [round(1.2 * ini.weights[feature.name][0], 4)]
    return ini.with_weights(weights)


def with_language_models(
    ini: Ini, models: Sequence[tuple[str, int]], total: float = LM_WEIGHT
) -> Ini:
    """Add language models, each a path and an order.

    Each gets the share of the weight `total` that it would have if all were weighted alike.
    """
    weight = round(total / max(len(models) + len(ini.of_type("KENLM")), 1), 4)
    for path, order in models:
        line = f"KENLM name={free_name(ini, 'LM')} factor=0 path={path} order={order}"
        ini = ini.with_feature(line, [weight])
    return ini


def free_name(ini: Ini, stem: str) -> str:
    """The first of LM0, LM1 and so on that no feature has."""
    taken = {feature.name for feature in ini.features}
    return next(name for n in range(len(taken) + 1) if (name := f"{stem}{n}") not in taken)


def _counted(table: StoredTable) -> str:
    return f"num-features={len(table.layout.scores)}"


def _table_weights(table: StoredTable) -> list[float]:
    """Starting weights. An adapted score and its unadapted version share one score's weight."""
    scores = table.layout.scores
    stems = [score.removeprefix("base_") for score in scores]
    return [TABLE_WEIGHT / stems.count(stem) for stem in stems]
