import pytest
from support import tours


@pytest.fixture(autouse=True)
def fresh_homes():
    """Each photo moves a camera's noise on, so a shared home would make tests depend on their order."""
    tours.home.cache_clear()
