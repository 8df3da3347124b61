"""Keep every test, and every command that one starts, out of the user's own cache; and let faults surface."""

import pytest


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("INVESTIGATOR_RAISE", "1")
        yield
