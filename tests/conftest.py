from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from ldpt.cli import main
from ldpt.jobs import start_job
from ldpt.resources import Resources

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def _shared(name):
    if not (SHARED / name).is_dir():
        pytest.skip(f"needs the reference files in ../shared/{name}")
    return SHARED / name


@pytest.fixture(scope="session")
def golden():
    """Outputs of the real Moses and NPLM."""
    return _shared("golden")


@pytest.fixture(scope="session")
def data():
    """Real corpora."""
    return _shared("data")


@pytest.fixture
def job(tmp_path):
    with start_job(tmp_path / "output", Resources.of(threads=2)) as started:
        yield started


@pytest.fixture(scope="session")
def run():
    """Run the command line in this process, and check its exit status."""

    def invoke(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke
