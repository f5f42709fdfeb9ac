import pytest

from tdgui.workspace.workspace import Workspace


@pytest.fixture
def workspace():
    workspace = Workspace()
    yield workspace
    workspace.close()
