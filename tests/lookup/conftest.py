import pytest
from lookups import investigated_demo


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The investigated demo, shared by the tests that change nothing."""
    return investigated_demo(tmp_path_factory.mktemp("demo"))
