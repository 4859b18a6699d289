"""The URLs of the owner's page and the kiosk, and their QR codes."""

from __future__ import annotations

import io
import socket
import subprocess
from ipaddress import IPv4Address, IPv6Address, ip_address

from landsight.errors import import_extra
from landsight.outputs.web.tokens import TokenStore

IpAddress = IPv4Address | IPv6Address


def build_owner_link(host: IpAddress, port: int, token_store: TokenStore) -> str:
    # A browser does not send the fragment, so the token stays out of proxy logs.
    return f"{build_base_url(host, port)}/#token={token_store.read_owner_token()}"


def build_kiosk_link(host: IpAddress, port: int, token_store: TokenStore) -> str:
    fragment = "" if host.is_loopback else f"#token={token_store.derive_viewer_token()}"
    return f"{build_base_url(host, port)}/kiosk{fragment}"


def build_base_url(host: IpAddress, port: int) -> str:
    address = _find_network_address() if host.is_unspecified else host
    return f"http://[{address}]:{port}" if isinstance(address, IPv6Address) else f"http://{address}:{port}"


def render_qr_code(link: str) -> str:
    """Text for a terminal. It sets explicit ANSI colours, since a scanner needs dark modules on a light background."""
    buffer = io.StringIO()
    import_extra("segno", "web").make_qr(link).terminal(buffer, compact=True, border=2)
    return "\n".join(f"\x1b[97;40m{line}\x1b[0m" for line in buffer.getvalue().splitlines())


def get_mdns_hostname() -> str:
    return f"{socket.gethostname().lower().partition('.')[0]}.local"


def _find_network_address() -> IpAddress | str:
    """This machine's first non-loopback address, or else its mDNS hostname."""
    try:
        return ip_address(subprocess.run(["hostname", "-I"], capture_output=True, text=True).stdout.split()[0])
    except (OSError, IndexError):  # The network is not up yet, or this is not Linux.
        return get_mdns_hostname()
