import os
import tempfile
from pathlib import Path

import pytest

from pbsnumba.cli import main


@pytest.fixture(scope="session", autouse=True)
def kernel_cache(request):
    """Keep compiled kernels between test runs, but out of the user's own cache."""
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as fallback:
        cache = getattr(request.config, "cache", None)
        patch.setenv("PBSNUMBA_CACHE", str(cache.mkdir("pbsnumba")) if cache else fallback)
        yield


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("PBSNUMBA_DATA"):
        pytest.skip("set PBSNUMBA_DATA to the folder of published instances")
    return Path(os.environ["PBSNUMBA_DATA"]).resolve()


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run the command in an empty folder. Return its status, output and error output."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
