"""Calls to a server's API with a token. The token is in no message, and a redirect to another host goes without it."""

from typing import Any, NamedTuple
from urllib.parse import urlsplit

from tfsift.errors import TfsiftError

_SECONDS = 60


class Answer(NamedTuple):
    status: int
    body: bytes


def request(method: str, url: str, token: str, json: Any = None) -> Answer:
    """Sends `token` as a bearer token. Any status is an answer; only a failure to get one raises."""
    import ssl

    import httpx

    server = urlsplit(url)
    token = token.strip()
    if not (token and token.isascii() and token.isprintable()):
        raise TfsiftError(
            f"The token for {server.netloc} is empty or has characters that no token has.", "Set it again."
        )
    try:
        # The system's certificates, as Terraform and git use them. httpx drops `Authorization` when it leaves the host.
        with httpx.Client(verify=ssl.create_default_context(), timeout=_SECONDS, follow_redirects=True) as client:
            response = client.request(method, url, json=json, headers={"Authorization": f"Bearer {token}"})
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        problem = str(error).replace(token, "(sensitive)").rstrip(".") or type(error).__name__
        raise TfsiftError(
            f"Cannot reach {server.netloc}: {problem}.", "Check the network, HTTPS_PROXY and SSL_CERT_FILE."
        ) from None
    return Answer(response.status_code, response.content)
