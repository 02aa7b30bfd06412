import pytest


@pytest.fixture(scope="session")
def task(tmp_path_factory):
    """A folder with the planted corpora, and the models `inside` and `outside`."""
    from joint_tasks import (
        INSIDE,
        OUTSIDE,
        QUICK,
        READING,
        TINY,
        read_pairs,
        write_pairs,
        write_planted,
    )

    from ldpt import nnjm

    folder = tmp_path_factory.mktemp("joint")
    write_planted(folder / "mix", 800, OUTSIDE, 0, rare=5)
    for seed, (name, pairs) in enumerate(
        {"seed": 400, "dev": 200, "test": 300, "more": 500}.items(), 1
    ):
        write_planted(folder / name, pairs, INSIDE, seed, rare=3)
    seen = set(read_pairs(folder / "seed"))  # by chance; they would be left out of the dev set
    write_pairs(folder / "dev", [pair for pair in read_pairs(folder / "dev") if pair not in seen])
    for model, corpus in (("inside", "seed"), ("outside", "mix")):
        nnjm.train(
            folder / corpus,
            in_domain=folder / "seed",
            output=folder / model,
            epochs=2,
            translation_noise=0,  # so that two short epochs are enough
            dropout=0.1,
            **TINY,
            **QUICK,
            **READING,
        )
    return folder


@pytest.fixture(scope="session")
def fused(task):
    from ldpt import nnjm

    return nnjm.fuse(
        [task / "inside", task / "outside"],
        in_domain=task / "more",
        dev=task / "dev",
        output=task / "fused",
        epochs=2,
        threads=1,
        noise=20,
        learning_rate=0.005,
    )
