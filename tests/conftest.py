import shutil
import tempfile
from pathlib import Path

import pytest
from harness import BACKENDS, Workspace


@pytest.fixture
def work():
    # Directly in /tmp, so that a test's other users can reach it.
    folder = Path(tempfile.mkdtemp(prefix="heldmem-test-", dir="/tmp"))
    workspace = Workspace(folder)
    yield workspace
    workspace.stop_all()
    shutil.rmtree(folder)


@pytest.fixture(params=BACKENDS)
def backend(request):
    return request.param
