"""Every hazard under every setting that adds a thread, a timer or a limit, and many mixes."""

import pytest
from harness import BACKENDS, on_both_builds
from hazard_runs import SETTINGS, check, passing_over, with_settings


@pytest.mark.parametrize(
    ("backend", "setting", "name"),
    [(backend, *case) for backend in BACKENDS for case in with_settings(passing_over(backend))],
)
def test_every_hazard(work, backend, setting, name):
    check(work, name, backend=backend, **SETTINGS[setting])


@on_both_builds
@pytest.mark.parametrize("seed", range(2, 32))
def test_mixes(work, seed):
    settings = SETTINGS[list(SETTINGS)[seed % len(SETTINGS)]]
    backend = BACKENDS[seed % len(BACKENDS)]
    check(work, "mix_seeded", arguments=[seed], backend=backend, HELDMEM_SAMPLE="64K", **settings)
