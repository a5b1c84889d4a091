from contextlib import ExitStack

import pytest

from tests.study.helpers import Server, Site, create


@pytest.fixture
def make_site(tmp_path):
    """Creates a study from the keywords of `create`, or opens the one in a given folder."""
    with ExitStack() as stack:

        def make(folder=None, **options):
            site = Site(folder or create(tmp_path / "study", **options))
            stack.enter_context(site.study)
            return site

        yield make


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.fixture
def make_server(tmp_path):
    """As `make_site`, with a real server on loopback."""
    with ExitStack() as stack:

        def make(folder=None, **options):
            server = Server(folder or create(tmp_path / "study", **options))
            stack.callback(server.kill)
            return server

        yield make
