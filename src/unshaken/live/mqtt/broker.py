"""Where a broker is, and how to be let in."""

import os
import ssl
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import SplitResult, unquote, urlsplit

from unshaken.core.errors import InputError
from unshaken.core.files import PathLike

PASSWORD_VARIABLE = "UNSHAKEN_MQTT_PASSWORD"
_PORTS = {"mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True)
class Broker:
    """`address` is `[mqtt:// or mqtts://][user@]host[:port]`.

    Without a scheme, TLS is used for every host but this computer. The broker's certificate is
    always verified, against `ca_file` or the system's authorities. `certificate` and `key` are
    this client's own. A user without a `password` takes it from `UNSHAKEN_MQTT_PASSWORD`.
    """

    address: str
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_file: PathLike | None = None
    certificate: PathLike | None = None
    key: PathLike | None = None

    def __post_init__(self) -> None:
        user = self.user or unquote(self._url.username or "") or None
        object.__setattr__(self, "user", user)
        if self.password is not None and not user:
            raise InputError("a password needs a user; give one with --user")
        if self.password is None and user:
            object.__setattr__(self, "password", os.environ.get(PASSWORD_VARIABLE))
        if self._has_certificates and not self.uses_tls:
            raise InputError("mqtt:// is not encrypted and takes no certificates; use mqtts://")
        if self.key and not self.certificate:
            raise InputError("a key needs its certificate; give it with --certificate")

    @property
    def host(self) -> str:
        return self._url.hostname or ""

    @property
    def port(self) -> int:
        return self._url.port or _PORTS[self._scheme]

    @property
    def is_local(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def uses_tls(self) -> bool:
        return self._scheme == "mqtts"

    def tls_context(self) -> ssl.SSLContext:
        reading = self.ca_file
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
            if reading := self.certificate:
                context.load_cert_chain(reading, self.key)
        except ssl.SSLError as error:
            wanted = "certificate and its key" if reading == self.certificate else "certificate"
            raise InputError(f"{reading}: no {wanted} in PEM form could be read") from error
        except OSError as error:
            named = f"{reading} or {self.key}" if self.key and reading != self.ca_file else reading
            raise InputError(f"{named}: {error.strerror}") from error
        return context

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self._scheme}://{host}:{self.port}"

    @property
    def _has_certificates(self) -> bool:
        return bool(self.ca_file or self.certificate)

    @property
    def _scheme(self) -> str:
        is_plain = (
            self.is_local and not self._has_certificates and self._url.port != _PORTS["mqtts"]
        )
        return self._url.scheme or ("mqtt" if is_plain else "mqtts")

    @property
    def _url(self) -> SplitResult:
        # No message quotes the address, which may hold a password.
        scheme, _, rest = self.address.strip().rpartition("://")
        if ":" in rest.rpartition("@")[0]:
            raise InputError(
                "the broker's address holds a password, which other users of this computer can "
                f"see; use {PASSWORD_VARIABLE} or --password-file, and change the password"
            )
        try:
            url = urlsplit(f"{scheme}://{rest}" if scheme else f"//{rest}")
            is_whole = url.port != 0 and (url.hostname or "").encode("idna")
        except ValueError:
            is_whole = False
        if not is_whole or url.scheme not in ("", *_PORTS) or url.path.strip("/") or url.query:
            raise InputError("give the broker as host, host:port, mqtt://host or mqtts://host")
        return url
