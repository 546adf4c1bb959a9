import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.configuration import set_hypothesis_home_dir
from kinds import KINDS

import cliffless

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "examples" / "python"))
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # three frameworks share the GPU

set_hypothesis_home_dir(ROOT / ".cache" / "hypothesis")
settings.register_profile(
    "cliffless",
    max_examples=int(os.environ.get("CLIFFLESS_TEST_CASES", "100")),
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("cliffless")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and cliffless.cuda_device_count() == 0:
        (pytest.fail if os.environ.get("CLIFFLESS_REQUIRE_GPU") else pytest.skip)("there is no GPU")


def pytest_generate_tests(metafunc):
    """A test with a `kind` runs for every kind of array, or for those that `kinds.only` names."""
    if "kind" in metafunc.fixturenames:
        names = getattr(metafunc.function, "kinds", KINDS)
        cases = [pytest.param(name, marks=KINDS[name].marks) for name in names]
        metafunc.parametrize("kind", cases, indirect=True)


@pytest.fixture(scope="session")
def kind(request):
    return KINDS[request.param].load()
