"""How much disk a new model and its scratch files will take, by the size of the corpus."""

from pathlib import Path

from ldpt.bitext import Bitext
from ldpt.runtime.disk_space import check_free_disk
from ldpt.runtime.jobs import Job

# Bytes for each token of a side, as measured on Spanish and English with phrases of seven words.
_PLAIN_TABLES, _ADAPTED_TABLES, _SCRATCH = 190, 310, 60
_LANGUAGE_MODELS, _SEQUENCE_MODELS = 20, 70


def check_room(
    job: Job,
    draft: Path,
    bitext: Bitext,
    phrase_length: int,
    *,
    domains: int = 0,
    language_models: bool,
    sequence_models: bool = False,
) -> None:
    """Check the free disk for a model of each of so many domains, or else for a plain one."""
    tokens = (len(bitext.source.tokens) + len(bitext.target.tokens)) / 2
    model = (_ADAPTED_TABLES if domains else _PLAIN_TABLES) * phrase_length / 7
    model += _LANGUAGE_MODELS * language_models + _SEQUENCE_MODELS * sequence_models
    check_free_disk(
        (draft.parent, tokens * model * max(domains, 1)),
        (job.folder.parents[1], tokens * _SCRATCH * phrase_length / 7),
    )
