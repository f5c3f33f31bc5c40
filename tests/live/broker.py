"""A real Mosquitto on loopback, and a client that listens to it."""

import getpass
import json
import os
import shutil
import socket
import socketserver
import subprocess
import threading
import time

import pytest
from paho.mqtt import client as paho

PATIENCE_S = 120


def wait_for(condition):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin:/usr/local/sbin")
    if found is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"{name} is not installed; it comes with the package mosquitto")
    return found


class Mosquitto:
    """`with Mosquitto(folder) as broker`. `settings` are further lines of its configuration."""

    def __init__(self, folder, *settings):
        self._program, self._process, self._listeners = program("mosquitto"), None, []
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self._configuration = folder / "mosquitto.conf"
        lines = [f"user {getpass.getuser()}", f"listener {self.port} 127.0.0.1"]
        self._configuration.write_text("\n".join([*lines, *(settings or ["allow_anonymous true"])]))

    def start(self):
        quiet = subprocess.DEVNULL
        self._process = subprocess.Popen([self._program, "-c", self._configuration], stderr=quiet)
        wait_for(self._answers)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def shut_down(self):
        self._process.terminate()
        self._process.wait()

    def listener(self, client_id=""):
        """With an id, the broker keeps its messages while it is away."""
        self._listeners.append(Listener(self.port, client_id))
        return self._listeners[-1]

    def _answers(self):
        assert self._process.poll() is None, "Mosquitto did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *failure):
        for listener in self._listeners:
            listener.close()
        self.kill()


class DeafBroker(socketserver.ThreadingTCPServer):
    """Lets clients in, refuses their subscriptions, and acknowledges nothing that they publish."""

    daemon_threads = True

    class Client(socketserver.StreamRequestHandler):
        def handle(self):
            while head := self.rfile.read(1):
                length = shift = 0
                while (digit := self.rfile.read(1)[0]) & 128:
                    length, shift = length + ((digit & 127) << shift), shift + 7
                body = self.rfile.read(length + (digit << shift))
                if head == b"\x10":
                    self.wfile.write(b"\x20\x02\0\0")
                elif head == b"\x82":
                    # A refusal for each filter, and some to spare.
                    self.wfile.write(b"\x90\x0a" + body[:2] + b"\x80" * 8)

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Client)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()


class Listener:
    """Hears every topic. `latest` has each one's last payload."""

    def __init__(self, port, client_id):
        self.heard, self.latest, subscribed = [], {}, []
        self._client = client = paho.Client(
            paho.CallbackAPIVersion.VERSION2, client_id, clean_session=not client_id
        )
        client.on_connect = lambda *_: client.subscribe("#", 1)
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.on_message = self._hear
        client.reconnect_delay_set(1, 1)
        client.connect("127.0.0.1", port)
        client.loop_start()
        wait_for(lambda: subscribed)

    def publish(self, topic, payload, *, retain=False):
        return self._client.publish(topic, payload, qos=1, retain=retain)

    def json(self, topic):
        return [json.loads(payload) for name, payload in list(self.heard) if name == topic]

    def entities(self):
        """Home Assistant's binary sensors by name, as their discovery describes them."""
        found = [p for topic, p in list(self.latest.items()) if topic.endswith("/config")]
        return {entity["name"]: entity for entity in map(json.loads, found)}

    def shown(self, name):
        """What Home Assistant's documentation says that it would show for an entity."""
        entity = self.entities().get(name)
        if entity is None:
            return None
        if any(self.latest.get(each["topic"]) != "online" for each in entity["availability"]):
            return "unavailable"
        return {"ON": "on", "OFF": "off"}.get(self.latest.get(entity["state_topic"]), "unknown")

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()

    def _hear(self, client, data, message):
        payload = message.payload.decode(errors="replace")
        self.heard.append((message.topic, payload))
        self.latest[message.topic] = payload
