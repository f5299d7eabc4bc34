"""The keys, values and secrets that scenarios are made of."""

import re
import string
from random import Random

from tests.leaks import HEAD, TAIL
from tests.simulator.scenario import Value

PLAIN_KEYS = ("Team", "CostCenter", "Tier", "Squad", "reviewed_by")
DEFAULT_KEYS = ("Project", "Stage", "map-migrated")
_ANY_PROVIDER = ("KubernetesCluster", "c7n-status", "crossplane-name")
OWNED_KEYS = {
    "aws": ("BackupPlan", "map-migrated", "kubernetes.io/cluster/shop", "karpenter.sh/discovery", *_ANY_PROVIDER),
    "azurerm": _ANY_PROVIDER,
    "vault": _ANY_PROVIDER,  # Vault takes no dot in a key
}
"""Keys that some automation is known to write. A person can write them too."""
RESERVED_KEY = "aws:backup:source-resource"
"""No person can write it."""
WORDS = ("shop", "shop-eu", "billing", "search", "daily", "true", "1", "Shop")

SECRET_KEYS = (
    *("DB_PASSWORD_PROD", "password", "stripeApiKey", "SMTP_PASS", "client_secret_v2", "GITHUB_TOKEN_CI"),
    *("redis-auth-token", "SigningSecretOld"),
)
OUTPUT_SECRET = f"{HEAD}output{TAIL}"
"""The value of a sensitive output of the last root."""
_PLAIN_SECRET = re.compile(rf"{HEAD}[a-z]+{TAIL}")


def plain_secret(dice: Random) -> str:
    """Only its name or a mark tells that it is a secret."""
    return f"{HEAD}{''.join(dice.choices(string.ascii_lowercase, k=3))}{TAIL}"


def evident_secret(dice: Random) -> str:
    """Its own look tells that it is a secret."""

    def random(length: int) -> str:
        return HEAD + "".join(dice.choices(string.ascii_letters + string.digits, k=length - 8)) + TAIL

    return dice.choice(
        [
            f"ghp_{random(36)}",
            f"glpat-{random(20)}",
            f"sk_live_{random(24)}",
            f"hvs.{random(90)}",
            f"npm_{random(36)}",
            f"postgres://app:{plain_secret(dice)}@db.example.com/shop",
            f"Server=db;User Id=app;Password={plain_secret(dice)}",
            random(40),
        ]
    )


def is_secret(value: Value) -> bool:
    return HEAD in str(value)


def is_plain_secret(value: Value) -> bool:
    return bool(_PLAIN_SECRET.fullmatch(str(value)))
