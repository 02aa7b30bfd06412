"""`ldpt report`: one offline page that says what adaptation did."""

from pathlib import Path
from typing import Unpack

from ldpt.analysis.ngram_coverage import options_for
from ldpt.analysis.queries import ModelLike, opened
from ldpt.corpus.finding_files import corpus_files
from ldpt.corpus.options import Corpus, Reading
from ldpt.page.content import gather
from ldpt.page.rendering import render
from ldpt.runtime.errors import LdptError
from ldpt.runtime.files import StrPath
from ldpt.runtime.outputs import STDOUT, output_file
from ldpt.runtime.progress import log


def report(
    model: ModelLike,
    *,
    output: StrPath,
    test: Corpus | None = None,
    baseline: ModelLike | None = None,
    force: bool = False,
    **reading: Unpack[Reading],
) -> Path:
    """Write a model's report as the HTML file `output`, and return its path.

    With the corpus `test` it shows coverage and unknown words. With `baseline` it shows the
    difference from that model, instead of that from the model's own unadapted figures.
    """
    page = Path(output)
    is_foreign = output != STDOUT and page.exists() and not _is_report(page)
    if is_foreign and not (force and page.suffix in (".html", ".htm")):
        raise LdptError(
            f"{page} exists and is not a report",
            "Choose another file. --force replaces any .html file.",
        )
    models = opened(model), None if baseline is None else opened(baseline)
    inputs = corpus_files([] if test is None else [test], options_for(models[0], reading))
    with output_file(output, inputs=inputs) as draft:
        content = gather(*models, test, reading)
        draft.write_bytes(render(content).encode())
    log.info("Wrote %s. It opens in any browser, without a network.", page)
    return page


def _is_report(page: Path) -> bool:
    if not page.is_file():
        return False
    with page.open("rb") as file:
        return b": ldpt report</title>" in file.read(2048)
