import gc
import os
from functools import cache
from unittest.mock import patch

import pytest
from botocore.loaders import JSONFileLoader
from hypothesis import settings

import foodcourt
from foodcourt import wasm_python
from foodcourt.offline.environment import OPT_INS

# Before the tests are collected, since hints are translated as they are imported.
os.environ["FOODCOURT_LANG"] = "en"
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")
# A worker holds every SDK and thousands of tests, which each full collection would go through.
gc.set_threshold(50_000)
SLOW_FOLDERS = ("real_mode", "lessons", "released", "browser", "commands")


def pytest_collection_modifyitems(items):
    """Those that run whole lessons go first, so that quick files keep every worker busy to the end."""
    places = {name: at - len(SLOW_FOLDERS) for at, name in enumerate(SLOW_FOLDERS)}
    items.sort(key=lambda item: places.get(item.path.parent.name, 0))


@pytest.fixture(scope="session", autouse=True)
def no_real_cloud():
    """Whatever a test forgets, an SDK finds only the emulator."""
    os.environ.update(dict.fromkeys(OPT_INS, ""))
    foodcourt.start()


@pytest.fixture(scope="session", autouse=True)
def sandbox_python():
    """Built before any deadline runs, and found even by a test that has a home folder of its own."""
    os.environ["FOODCOURT_CACHE"] = str(wasm_python.cache_folder())
    if wasm_python.needs_building():
        wasm_python.wait_for_build()


@pytest.fixture(scope="session", autouse=True)
def service_models_read_once():
    """Each new boto3 session would parse them again, which is a twentieth of the whole run."""
    with patch.object(JSONFileLoader, "load_file", staticmethod(cache(JSONFileLoader().load_file))):
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "my-work"
    monkeypatch.setenv("FOODCOURT_HOME", str(folder))
    return folder


@pytest.fixture
def court():
    return foodcourt.start()


@pytest.fixture
def account(emulator):
    """The plugin's fresh account, with no budget: a property test makes hundreds of model calls."""
    emulator.configure(budget=None)
    return emulator
