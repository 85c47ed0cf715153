"""Checking who a camera is, before it gets its password."""

import socket
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import (
    HTTPBasicAuthHandler,
    HTTPCookieProcessor,
    HTTPDigestAuthHandler,
    HTTPPasswordMgrWithDefaultRealm,
    HTTPSHandler,
    OpenerDirector,
    build_opener,
)

from ..errors import InputError
from ..files import read_text

SECURE_PORTS = {"https": 443, "rtsps": 322, "rtmps": 443}


def trust(certificate: Path | None) -> ssl.SSLContext:
    """Trusts the system's authorities, or only that file: an authority's certificate, or the camera's own."""
    if certificate is None:
        return ssl.create_default_context()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    try:
        context.load_verify_locations(cadata=read_text(certificate))
    except ssl.SSLError, ValueError, TypeError:
        raise InputError(f"{certificate} is no certificate. Save the camera's in PEM form.") from None
    return context


def own_name(url: str, certificate: Path | None, timeout: float) -> str | None:
    """The host that `certificate` names, if the camera shows exactly that one. It is rarely its address.

    Raises:
        OSError: If the camera cannot be reached, or its certificate is not trusted.
    """
    parts, context = urlsplit(url), trust(certificate)
    context.check_hostname = certificate is None
    place = parts.hostname or "", parts.port or SECURE_PORTS[parts.scheme]
    with (
        socket.create_connection(place, timeout) as plain,
        context.wrap_socket(plain, server_hostname=place[0]) as secure,
    ):
        shown = secure.getpeercert(True) or b""
        details: Any = secure.getpeercert()
    pem = "".join(ssl.DER_cert_to_PEM_cert(shown).split())
    if certificate is None or pem not in "".join(read_text(certificate).split()):
        return None
    names = [*details.get("subjectAltName", ()), *(pair for part in details["subject"] for pair in part)]
    return next((name for kind, name in names if kind in ("DNS", "IP Address", "commonName")), None)


def playlist_opener(url: str, context: ssl.SSLContext) -> OpenerDirector:
    """Fetches a playlist's parts. Only the host of `url` gets its password."""
    parts, passwords = urlsplit(url), HTTPPasswordMgrWithDefaultRealm()
    host = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/"
    passwords.add_password(None, host, unquote(parts.username or ""), unquote(parts.password or ""))
    return build_opener(
        HTTPSHandler(context=context),
        HTTPDigestAuthHandler(passwords),
        HTTPBasicAuthHandler(passwords),
        HTTPCookieProcessor(),
    )
