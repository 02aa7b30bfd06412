"""`adapt --raw` on two TSV files, beside the same pairs with supplied tokens and links."""

import os
import sys
import tempfile
from pathlib import Path

import click
from corpora import first_pairs
from timing import cost

import ldpt
from ldpt.runtime.files import find_file
from ldpt.runtime.lines import read_lines
from ldpt.text.preprocessor import Preprocessor

_LANGUAGES = ("-s", "es", "-t", "en")


def _lines(stem: Path, language: str) -> list[str]:
    return read_lines(find_file(f"{stem}.{language}") or f"{stem}.{language}")


def _as_tsv(stem: Path, folder: Path) -> Path:
    pairs = zip(_lines(stem, "es"), _lines(stem, "en"), strict=True)
    (file := folder / f"{stem.name}.tsv").write_text("".join(f"{s}\t{t}\n" for s, t in pairs))
    return file


def _adapt(title: str, mix: Path, seed: Path, model: Path, *options: str) -> float:
    command = [sys.executable, "-m", "ldpt", "adapt", mix, "--in-domain", seed, *_LANGUAGES]
    spent = cost(
        [*command, *options, "--no-tune", "--no-osm", "-o", model, "--force"], model.parent
    )
    print(f"{title}: {spent.seconds:.1f} s, {spent.cpu_seconds:.1f} CPU s")
    senses = ldpt.lookup(model, "papel", limit=2)["target", "base_p_e_given_f", "p_e_given_f"]
    print("  papel:", "; ".join(f"{t} {old:.3f} -> {new:.3f}" for t, old, new in senses.rows()))
    return spent.seconds


def _translated(model: Path, task: Path, rounds: int) -> list[str]:
    config = model / "moses.ini"
    if rounds:
        config = ldpt.tune(
            f"{task}.dev",
            config=config,
            output=model.with_suffix(".ini"),
            rounds=rounds,
            source="es",
            target="en",
        )
    return ldpt.translate(_lines(Path(f"{task}.test"), "es"), config=config)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--bleu", is_flag=True, help="Also tune both systems and translate the test set.")
@click.option("--rounds", default=10, help="Of tuning; 0 keeps the starting weights.")
def main(data: Path, bleu: bool, rounds: int) -> None:
    """Adapt the mix of DATA/raw to its help task. Scratch files go to $TMPDIR."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["XDG_CACHE_HOME"] = scratch  # so that the first run must align
        raw, supplied = folder / "raw", folder / "supplied"
        mix, seed = (_as_tsv(data / "raw" / name, folder) for name in ("mix", "help.seed"))
        tokenised = first_pairs(data / "es-en/mix", len(read_lines(mix)), folder)
        peer = _adapt("supplied tokens and links", tokenised, data / "es-en/help.seed", supplied)
        for title in ("raw", "raw again, with the kept links"):
            seconds = _adapt(title, mix, seed, raw, "--raw")
            print(f"  {seconds / peer:.1f} times as long as with supplied tokens and links")
        if not bleu:
            return

        # Both are scored as readable text, in lower case, against the untouched references.
        readable = Preprocessor(ldpt.load(raw).manifest.preprocessing, "target").restore
        result = ldpt.evaluate(
            _translated(raw, data / "raw/help", rounds),
            baseline=list(map(readable, _translated(supplied, data / "es-en/help", rounds))),
            reference=_lines(data / "raw/help.test", "en"),
            metrics=["bleu"],
            lowercase=True,
        )
        theirs, ours = (system["bleu"] for system in result["systems"])
        print(
            f"BLEU: raw {ours['score']:.2f}, supplied {theirs['score']:.2f} "
            f"({ours['score'] - theirs['score']:+.2f}, p = {ours['p_value']:.3f})"
        )


if __name__ == "__main__":
    main()
