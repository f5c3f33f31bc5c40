"""Sensors and areas as retained topics, and as Home Assistant's binary sensors."""

from collections.abc import Iterator
from dataclasses import replace

from unshaken.core.plain import to_json
from unshaken.core.version import __version__
from unshaken.live.events import AreaState
from unshaken.live.mqtt.topics import ROOT, Topics, identifier
from unshaken.workflows.watching import SensorState

ONLINE, OFFLINE = "online", "offline"
# Home Assistant shows this state as unknown.
_UNKNOWN = "None"
_PROBLEM = {"sound": "OFF", "wearing": "ON", "faulty": "ON", "silent": "ON"}
_OCCUPIED = {"on": "ON", "off": "OFF"}


def retained(entity: SensorState | AreaState, topics: Topics) -> Iterator[tuple[str, str]]:
    """Each topic and payload that tells of a sensor or an area, in the order to send them."""
    if isinstance(entity, SensorState):
        group, device_class, name = "sensors", "problem", entity.channel
        state, is_judged = _PROBLEM.get(entity.condition), entity.condition != "not_evaluated"
        entity = replace(entity, health=entity.health and round(entity.health, 2))
    else:
        group, device_class, name = "areas", "occupancy", entity.area
        state, is_judged = _OCCUPIED.get(entity.state), entity.probability is not None
    own = f"{topics.base}/{group}/{identifier(name)}"
    if topics.discovery:
        device = f"{ROOT}_{topics.name}"
        # A name may hold underscores, so the id goes by the whole topic.
        unique_id = f"{ROOT}_{identifier(f'{topics.name}/{group}/{name}')}"
        configuration = {
            "name": name,
            "unique_id": unique_id,
            "device_class": device_class,
            "state_topic": f"{own}/state",
            "json_attributes_topic": f"{own}/attributes",
            "availability": [{"topic": topics.status}, {"topic": f"{own}/availability"}],
            "availability_mode": "all",
            "device": {
                "identifiers": [device],
                "name": f"{ROOT} {topics.name}",
                "sw_version": __version__,
            },
        }
        yield f"{topics.discovery}/binary_sensor/{unique_id}/config", to_json(configuration)
    yield f"{own}/state", state or _UNKNOWN
    yield f"{own}/attributes", to_json(entity)
    yield f"{own}/availability", ONLINE if is_judged else OFFLINE
