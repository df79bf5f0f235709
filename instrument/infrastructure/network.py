"""IP addresses of this host and of its clients."""

from ipaddress import IPv4Address, IPv6Address

import ifaddr
from django.conf import settings
from django.http import HttpRequest
from django.utils.crypto import salted_hmac


def list_lan_addresses() -> list[str]:
    """Return this host's routable IPv4 addresses in adapter order, without sending any packet."""
    ips = [IPv4Address(ip.ip) for nic in ifaddr.get_adapters() for ip in nic.ips if ip.is_IPv4]
    return [str(ip) for ip in ips if not (ip.is_loopback or ip.is_link_local)]


def hash_client_address(request: HttpRequest) -> str:
    """Return the login lockout's key: an HMAC of the client address, formatted as IPv6."""
    address = request.META.get("REMOTE_ADDR", "")
    if settings.PUBLIC_URL:  # The proxy appends the last entry. A client can forge the others.
        address = request.headers.get("X-Forwarded-For", address).rpartition(",")[2].strip()
    return str(IPv6Address(salted_hmac("login-lockout", address, algorithm="sha256").digest()[:16]))
