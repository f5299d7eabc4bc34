from tests.commands.conftest import tfsift  # noqa: F401
