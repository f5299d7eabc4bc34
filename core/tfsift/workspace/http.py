"""Calls to a server's API with a token. The token is in no message, and a redirect to another host goes without it."""

import os
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from tfsift.errors import TfsiftError

if TYPE_CHECKING:
    import ssl

_SECONDS = 60


class Answer(NamedTuple):
    status: int
    body: bytes


@cache
def _certificates(*_locations: str | None) -> "ssl.SSLContext":
    """The system's certificates, as Terraform and git use them. Reading them takes longer than a request."""
    import ssl

    return ssl.create_default_context()


def host_in(url: str) -> str:
    """The host and port, without a password that the URL may have."""
    try:
        return urlsplit(url).netloc.rpartition("@")[2]
    except ValueError:
        raise TfsiftError("The server's URL is not valid.", "Check the setting that gives it.") from None


def request(method: str, url: str, token: str, json: Any = None) -> Answer:
    """Sends `token` as a bearer token. Any status is an answer; only a failure to get one raises."""
    import httpx

    host = host_in(url)
    token = token.strip()
    if not (token and token.isascii() and token.isprintable()):
        raise TfsiftError(f"The token for {host} is empty or has characters that no token has.", "Set it again.")
    try:
        certificates = _certificates(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
        # httpx drops `Authorization` when it leaves the host.
        with httpx.Client(verify=certificates, timeout=_SECONDS, follow_redirects=True) as client:
            response = client.request(method, url, json=json, headers={"Authorization": f"Bearer {token}"})
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        problem = str(error).replace(token, "(sensitive)").rstrip(".") or type(error).__name__
        raise TfsiftError(
            f"Cannot reach {host}: {problem}.", "Check the network, HTTPS_PROXY and SSL_CERT_FILE."
        ) from None
    except (ValueError, ImportError):  # its message may quote a proxy's password
        raise TfsiftError(
            f"Cannot reach {host}: the URL or the proxy is not one that tfsift can use.",
            "Check the URL. HTTPS_PROXY and ALL_PROXY take only an HTTP proxy.",
        ) from None
    if response.request.method != method:  # after most redirects a write becomes a read, which would seem to succeed
        raise TfsiftError(f"{host} redirected the request, and nothing was written.", "Use its new URL.")
    return Answer(response.status_code, response.content)
