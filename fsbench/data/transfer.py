"""Getting a file from an address, with retries and with faults put into words."""

import ssl
import time
from pathlib import Path
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter

CONNECT_SECONDS = 4
READ_SECONDS = 10
PAUSE_SECONDS = 60
TRANSFERS = 3

# A failure to connect is tried again only once, so that a machine without a network soon finds out.
RETRY = urllib3.Retry(
    total=4,
    connect=1,
    read=2,
    other=1,
    backoff_factor=1,
    status_forcelist=(429, 500, 502, 503, 504),
    retry_after_max=PAUSE_SECONDS,
    raise_on_status=False,
)

# A host that cannot be reached, or asks to be left alone, is not waited for again by each data set.
_paused_hosts: dict[str, tuple[float, str]] = {}


class TransferError(Exception):
    """An address did not give its file. The message may be published, so it names no path or proxy."""


def transfer(url: str, path: Path) -> None:
    """Write the content of `url` to `path`, or raise `TransferError`."""
    host = urlsplit(url).netloc
    until, fault = _paused_hosts.get(host, (0, ""))
    if time.monotonic() < until:
        raise TransferError(fault)
    try:
        _request(url, path)
    except requests.RequestException as error:
        fault, concerns_host = _explain(error)
        if concerns_host:
            _paused_hosts[host] = time.monotonic() + PAUSE_SECONDS, fault
        raise TransferError(fault) from None


def _request(url: str, path: Path) -> None:
    with requests.Session() as session:
        for scheme in "http://", "https://":
            session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        # urllib3 retries until the headers have arrived. A body that breaks off needs a new request.
        for attempt in range(1, TRANSFERS + 1):
            response = session.get(url, stream=True, timeout=(CONNECT_SECONDS, READ_SECONDS))
            with response, path.open("wb") as file:
                response.raise_for_status()
                try:
                    file.writelines(response.iter_content(1 << 20))
                    return
                except requests.RequestException:
                    if attempt == TRANSFERS:
                        raise


def _explain(error: requests.RequestException) -> tuple[str, bool]:
    """Return the fault in words, and whether the host's other files would fail in the same way."""
    if isinstance(error, requests.HTTPError):
        return f"HTTP {error.response.status_code}", "Retry-After" in error.response.headers
    if isinstance(error, requests.exceptions.ProxyError):
        return "the proxy cannot be reached or refuses; check HTTPS_PROXY and HTTP_PROXY", True
    reason = getattr(error.args[0], "reason", None)
    if isinstance(reason, urllib3.exceptions.SSLError):
        if isinstance(cause := reason.args[0], ssl.SSLCertVerificationError):
            remedy = "if your network uses its own certificates, name their file in REQUESTS_CA_BUNDLE"
            return f"its certificate is not trusted ({cause.verify_message}); {remedy}", False
        return "the TLS handshake failed", False
    # For urllib3, a refusal and an unknown name are kinds of timeout too.
    if isinstance(reason, urllib3.exceptions.TimeoutError):
        return "no connection", True
    if isinstance(error, ValueError | requests.TooManyRedirects):
        return f"the address is not usable ({error})", False
    return "the transfer was cut off", False
