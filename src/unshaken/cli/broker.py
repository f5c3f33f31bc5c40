"""The options that name an MQTT broker. No option takes a password."""

import functools
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unshaken.cli.options import PATH, Command, Declaration, declared, grouped
from unshaken.core.errors import InputError

if TYPE_CHECKING:
    from unshaken.live import Broker


def _file(flag: str, text: str) -> Declaration:
    return declared(flag, "FILE", text, type=PATH)


_OPTIONS = {
    "address": declared(
        "--broker", "HOST[:PORT]", "An MQTT broker; over TLS unless local or given as mqtt://HOST."
    ),
    "user": declared(
        "--user", "NAME", "The login. Its password is in UNSHAKEN_MQTT_PASSWORD, or is asked for."
    ),
    "password_file": _file("--password-file", "A file whose first line is the password."),
    "ca_file": _file("--ca-file", "The authority that signed the broker's certificate."),
    "certificate": _file("--certificate", "This client's certificate, if the broker wants one."),
    "key": _file("--key", "That certificate's private key."),
}


def broker_options(command: Command) -> Command:
    """The command receives `broker`, which is None unless one is named."""

    @functools.wraps(command)
    def with_broker(access: dict[str, Any], **given: Any) -> None:
        if access and "address" not in access:
            raise click.UsageError(f"{_OPTIONS[next(iter(access))][0]} needs --broker")
        command(broker=_broker(**access) if access else None, **given)

    return grouped("access", _OPTIONS)(with_broker)


def _broker(password_file: Path | None = None, **access: Any) -> "Broker":
    from unshaken.live import Broker

    if password_file:
        lines = password_file.read_text("utf-8-sig", "replace").splitlines()
        if not lines or not lines[0]:
            raise InputError(f"{password_file}: its first line must be the password")
        return Broker(password=lines[0], **access)
    broker = Broker(**access)
    if broker.user and broker.password is None and sys.stderr.isatty():
        # This reads from the terminal itself, so standard input may be a pipe.
        asked = click.prompt(
            f"Password of {broker.user}", "", hide_input=True, show_default=False, err=True
        )
        return replace(broker, password=asked or None)
    return broker
