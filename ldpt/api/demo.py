"""`ldpt demo`: a whole adaptation of a small corpus, with nothing to download."""

import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ldpt import nnjm
from ldpt.runtime.files import StrPath
from ldpt.runtime.outputs import output_folder
from ldpt.runtime.progress import log
from ldpt.runtime.resources import Resources
from ldpt.samples.corpus import write_corpora
from ldpt.store.model import Model

WORD = "pistas"
_ABOUT_FILE = "about-this-demo.txt"
_ABOUT = """\
`ldpt demo` wrote this folder. Its Spanish-English text is generated from model-written patterns:
it shows how ldpt works, and says nothing of the gain on real text.

A corpus NAME is NAME.es, NAME.en and NAME.align.
mix        airports, law, cooking, crime and a little music software; mix.domain has the labels
seed       the in-domain sample: music software
dev, test  held-out text of that domain
law.seed   a sample of a second domain
model/     the mix, adapted to the seed
nnjm/      tiny neural joint models and their fusion, if torch is installed
"""


def demo(
    *,
    output: StrPath = "demo",
    no_nnjm: bool = False,
    force: bool = False,
    threads: int | None = None,
) -> Model:
    """Write small corpora into `output`, adapt one of them, and return the model `output`/model.

    If torch is installed it also fuses two tiny neural joint models, unless `no_nnjm` is set.
    """
    from ldpt.api.adapt import adapt

    Resources.of(threads)  # checks it
    with output_folder(output, marker=_ABOUT_FILE, force=force, nests=True) as draft:
        write_corpora(draft)
        (draft / _ABOUT_FILE).write_text(_ABOUT)
    mix, seed, dev, model = (Path(output, name) for name in ("mix", "seed", "dev", "model"))
    command = ["ldpt", "adapt", mix, "--in-domain", seed, "--dev", dev, "-s", "es", "-t", "en"]
    log.info(
        "Wrote a model-written corpus on airports, law, cooking, crime and music software to %s.\n"
        "Adapting it to music software:\n  %s\n",
        output,
        shlex.join(map(str, [*command, "-o", model])),
    )
    adapted = adapt(
        mix, in_domain=seed, dev=dev, source="es", target="en", output=model, threads=threads
    )
    if not no_nnjm and find_spec("torch"):
        log.info("\nTraining two tiny neural joint models, and fusing them.")
        scores = tiny_fusion(mix, seed, dev, Path(output, "nnjm"))
        log.info("Dev perplexity: %s.", ", ".join(f"{k} {v:.2f}" for k, v in scores.items()))
    return adapted


def tiny_fusion(mix: Path, seed: Path, dev: Path, output: Path) -> dict[str, float]:
    """Train two small joint models in `output` and fuse them. Returns their dev perplexities."""
    # Matrices this small gain nothing from more threads.
    common: dict[str, Any] = {"in_domain": seed, "dev": dev, "device": "cpu", "threads": 1}
    new: dict[str, Any] = common | {"source": "es", "target": "en", "learning_rate": 0.02}
    new |= {"embedding": 16, "hidden": 32, "order": 3, "source_window": 2}
    models = {
        "in-domain": nnjm.train(seed, output=output / "in-domain", epochs=2, **new),
        "mix": nnjm.train(mix, output=output / "mix", epochs=1, **new),
    }
    models["fused"] = nnjm.fuse([*models.values()], output=output / "fused", epochs=1, **common)
    return {name: model.summary["dev_perplexity"] for name, model in models.items()}
