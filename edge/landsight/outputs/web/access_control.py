"""The checks that precede every handler: Host header, origin, rate limit and role."""

from __future__ import annotations

import socket
from functools import lru_cache
from ipaddress import ip_address
from time import monotonic

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request

from landsight.errors import LandsightError
from landsight.outputs.web.links import IpAddress, get_mdns_hostname
from landsight.outputs.web.tokens import Role, TokenStore
from landsight.settings.web import WebSettings

SECURITY_HEADERS = [
    (
        "Content-Security-Policy",
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Cross-Origin-Opener-Policy", "same-origin"),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
]
_BURST_SECONDS = 5
_MAX_TRACKED_CLIENT_COUNT = 1000


class AccessControl:
    def __init__(self, settings: WebSettings, token_store: TokenStore) -> None:
        hostnames = ("localhost", socket.gethostname(), get_mdns_hostname(), *settings.names)
        self._allowed_hostnames = {hostname.lower() for hostname in hostnames}
        self._token_store = token_store
        self._rate_limiter = RateLimiter(settings.requests_per_second)

    def authorize_request(self, request: Request, required_role: Role) -> None:
        """Raise `HTTPException` unless `request` passes every check, and set `request.state.is_revoked`."""
        client_host = request.client.host if request.client else ""
        self._check_host(request.headers.get("host", ""))
        if required_role > Role.ANONYMOUS:
            _check_origin(request.headers)
        if not self._rate_limiter.allow_request(client_host):
            raise HTTPException(429, "There are too many requests. Try again in a second.", {"Retry-After": "1"})
        # The kiosk's browser runs on this machine, so a loopback client is a viewer, but never the owner.
        client_address = _parse_ip_address(client_host)
        address_role = Role.VIEWER if client_address and client_address.is_loopback else Role.ANONYMOUS
        token = _extract_token(request)
        # An unusable token file is reported only to a request that needs a token.
        needs_token = address_role < required_role
        token_role = self._token_store.resolve_role(token) if needs_token else self._resolve_role_or_anonymous(token)
        # Streams and uploads outlive this check, so they repeat it.
        request.state.is_revoked = lambda: self._resolve_role_or_anonymous(token) < token_role
        if needs_token and token_role < required_role:
            if token_role == Role.VIEWER:
                raise HTTPException(403, "A kiosk's token cannot do this. Use the owner's, from `landsight link`.")
            message = "This needs a valid token. Run `landsight link` on the device to get it."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    def _resolve_role_or_anonymous(self, token: str) -> Role:
        """An unusable token file grants no role."""
        try:
            return self._token_store.resolve_role(token)
        except LandsightError:
            return Role.ANONYMOUS

    def _check_host(self, host: str) -> None:
        """Prevent DNS rebinding, which needs a foreign hostname. An IP address literal is therefore always allowed."""
        hostname = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if hostname.lower().rstrip(".") not in self._allowed_hostnames and not _parse_ip_address(hostname):
            raise HTTPException(421, f"This device does not answer to '{hostname}'. Add that to `names` under [web].")


class RateLimiter:
    """The generic cell rate algorithm, per client, with bursts of `_BURST_SECONDS * requests_per_second` requests."""

    def __init__(self, requests_per_second: int) -> None:
        self._interval_seconds = 1 / requests_per_second
        # Each client's theoretical arrival time, least recently used first.
        self._arrival_times: dict[str, float] = {}

    def allow_request(self, client_host: str) -> bool:
        """Return whether a request from `client_host` is within the limit, and count it if so."""
        now = monotonic()
        arrival_time = max(now, self._arrival_times.pop(client_host, now))
        is_allowed = arrival_time - now < _BURST_SECONDS
        self._arrival_times[client_host] = arrival_time + self._interval_seconds * is_allowed
        if len(self._arrival_times) > _MAX_TRACKED_CLIENT_COUNT:
            del self._arrival_times[next(iter(self._arrival_times))]
        return is_allowed


def _check_origin(headers: Headers) -> None:
    host = headers.get("host", "")
    is_cross_origin = headers.get("origin") not in (None, f"http://{host}", f"https://{host}")
    if is_cross_origin or headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise HTTPException(403, "Another site cannot use this device. Open its own page.")


def _extract_token(request: Request) -> str:
    """The token is never a cookie, which a browser would attach to cross-site requests and send to other ports."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return token
    # An <img> or a download cannot send a header.
    return request.query_params.get("token", "") if request.method == "GET" else ""


@lru_cache(64)
def _parse_ip_address(host: str) -> IpAddress | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
