"""Ports that a resource opens to addresses outside the private ranges."""

from collections.abc import Iterator
from functools import cache, lru_cache
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any, NamedTuple

from tfsift.dangers.danger import Danger, Exposure, Harm, short_form, title_form
from tfsift.dangers.fields import as_text, at, is_everyone, scalars, texts_at, top_of
from tfsift.providers.catalog import matches
from tfsift.providers.risks import Firewall, for_type, risks

_Network = IPv4Network | IPv6Network
_PRIVATE = frozenset(
    map(ip_network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "127.0.0.0/8", "fc00::/7"))
)
_PROTOCOLS = ("protocol", "ip_protocol", "allow.protocol")
_ALL_PORTS = ("", "0", "-1", "*", "any", "all", "0-65535", "1-65535")


class _Opening(NamedTuple):
    ports: str
    """Empty for every port."""
    protocol: str
    source: str
    attributes: tuple[str, ...]
    path: str = ""
    """Set for a member of a list of allowed addresses, which names no port."""


@cache
def firewalls_of(kind: str) -> list[Firewall]:
    return for_type(risks().firewall, kind)


def opened_ports(kind: str, old: dict[str, Any], new: dict[str, Any]) -> Iterator[Exposure]:
    """A source within a range that the port was open to already is not new."""
    before = {
        (opening.path, opening.ports, opening.protocol, _network(opening.source) or opening.source)
        for opening in _openings(kind, old)
    }
    for opening in _openings(kind, new):
        sources = (opening.source, *_supernets(_network(opening.source)))
        rules = ((opening.ports, opening.protocol), ("", opening.protocol), ("", "all"))
        if not any((opening.path, *rule, source) in before for rule in rules for source in sources):
            yield Exposure(_danger(opening), opening.attributes)


def _openings(kind: str, values: dict[str, Any]) -> Iterator[_Opening]:
    for firewall in firewalls_of(kind):
        for path in firewall.paths:
            for rule in at(values, path):
                yield from _of_rule(firewall, rule, top_of(path))
        if firewall.is_rule:
            yield from _of_rule(
                firewall, values, top_of(*firewall.sources, *firewall.ports, *firewall.unless, *_PROTOCOLS)
            )
    if not firewalls_of(kind):
        for path, source in scalars(values):
            if isinstance(source, str) and _lists_addresses(path) and _is_public(source):
                yield _Opening("", "", source, top_of(path), path)


@lru_cache(maxsize=1 << 14)
def _lists_addresses(path: str) -> bool:
    return matches(risks().allowed_addresses, path)


def _of_rule(firewall: Firewall, rule: Any, attributes: tuple[str, ...]) -> Iterator[_Opening]:
    for name, words in firewall.unless.items():
        if any(matches(words, text.lower()) for text in texts_at(rule, name)):
            return
    ports = [port for port in dict.fromkeys(map(as_text, at(rule, *firewall.ports, keep_zeros=True))) if port]
    is_range = any(at(rule, name) for name in ("to_port", "port_range_max"))
    joined = "-".join(ports) if is_range else ",".join(ports)
    protocol = ",".join(texts_at(rule, *_PROTOCOLS)).lower()
    for source in filter(_is_public, texts_at(rule, *firewall.sources)):
        yield _Opening(
            "" if joined.lower() in _ALL_PORTS else joined,
            "all" if protocol in ("", "-1", "*", "any") else protocol,
            source,
            attributes,
        )


def _danger(opening: _Opening) -> Danger:
    source, is_world = opening.source, is_everyone(opening.source)
    if opening.path:
        name, what = f"address {opening.path} {source}", "access"
    else:
        name = f"port {opening.ports or 'all'}/{opening.protocol} {source}"
        what = f"port {opening.ports}" if opening.ports else "every port"
    if opening.protocol.startswith("icmp"):
        what = "ICMP"
    whom = "the world" if is_world else source
    text = f"opens {what} to the world ({source})" if is_world else f"opens {what} to {source}"
    short = short_form(f"opens {what} to {whom}", f"opens ports to {whom}")
    title = title_form(f"{what[0].upper()}{what[1:]} open to {whom}", f"Ports open to {whom}")
    return Danger(Harm.ACCESS_WIDENED, name, text, short, title, (is_world or _is_vast(source)) and what != "ICMP")


def _is_vast(source: str) -> bool:
    """Wider than the range of any one organization, as `0.0.0.0/1` and `2000::/3` are."""
    network = _network(source)
    return network is not None and network.prefixlen < 8


@lru_cache(maxsize=1 << 14)
def _is_public(source: str) -> bool:
    network = _network(source)
    return is_everyone(source) or (network is not None and _PRIVATE.isdisjoint(_supernets(network)))


def _network(source: str) -> _Network | None:
    try:
        return ip_network(source, strict=False)
    except ValueError:
        return None


def _supernets(network: _Network | None) -> Iterator[_Network]:
    """A range, and each wider one that holds it."""
    if network:
        yield from (network.supernet(new_prefix=length) for length in range(network.prefixlen + 1))
