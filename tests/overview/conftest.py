from tests.commands.conftest import tfsift

__all__ = ["tfsift"]
