"""One node for each role in a namespace, on this host."""

import hashlib
import os
import socket

from nsl_ros.errors import NslError


def role_of(node: str) -> str:
    """A simulated plant and a bridge compete for the same topics."""
    return "plant" if node in ("bridge", "jog") else node


def claim(node: str, namespace: str) -> socket.socket:
    """Hold a role until the socket closes. The kernel frees it however the process ends."""
    domain = os.environ.get("ROS_DOMAIN_ID", "").strip().lstrip("0") or "0"
    role = role_of(node)
    name = hashlib.sha256(f"{domain} {namespace} {role}".encode()).hexdigest()
    lock = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    try:
        lock.bind(f"\0nsl_ros {name}")
    except OSError:
        lock.close()
        raise rival(role, namespace) from None
    return lock


def rival(role: str, namespace: str) -> NslError:
    return NslError(
        f"another {role} is already running in {namespace}; stop it, or choose another --namespace"
    )
