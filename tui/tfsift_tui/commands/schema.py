"""`tfsift schema`."""

import json
from argparse import Namespace

from tfsift.session import settings_schema


def run(options: Namespace) -> int:
    print(json.dumps(settings_schema(), indent=1))
    return 0
