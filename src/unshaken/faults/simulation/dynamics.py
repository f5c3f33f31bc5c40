"""A driver, longitudinal dynamics and a bicycle model, stepped through time.

Axes follow ISO 8855: x forward, y to the left, z up.
"""

from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.kernels import kernel
from unshaken.core.units import STANDARD_GRAVITY
from unshaken.dsp.noise import wander
from unshaken.faults.simulation.route import Route
from unshaken.faults.simulation.vehicle import AIR_DENSITY, Vehicle

STEP_S = 0.01

# The driver: accelerations in m/s² that feel comfortable, and how promptly feet and hands move.
_SPEEDING_UP, _SLOWING_DOWN, _CORNERING, _HOLDING = 1.9, 2.8, 3.5, 1.3
_SPEED_LAG_S, _PEDAL_LAG_S, _STEERING_LAG_S = 2.0, 0.18, 0.4
_ENGINE_BRAKING = 0.25
_CRAWL = 0.3  # m/s; below it tyre slip is undefined and the car is as good as stopped


class Motion(NamedTuple):
    """The true state at every step, in SI units but for `brake` in bar.

    `torque` is at the wheels, in the direction of the gear. `steering` is at the road wheels.
    `forward` and `lateral` are accelerations without gravity; `slope` is the road's, in rad.
    """

    speed: FloatArray
    direction: FloatArray
    torque: FloatArray
    brake: FloatArray
    steering: FloatArray
    yaw_rate: FloatArray
    forward: FloatArray
    lateral: FloatArray
    slope: FloatArray


def follow(route: Route, car: Vehicle, rng: np.random.Generator) -> Motion:
    """Drive the route over gentle hills, with a human's unsteady foot and hands."""
    steps = len(route.speed)
    slope = 0.012 * wander(steps, 25 / STEP_S, rng)
    unsteady_foot = 0.12 * wander(steps, 1.7 / STEP_S, rng)
    unsteady_hands = 0.1 * wander(steps, 1.1 / STEP_S, rng)
    speed, direction, torque, brake, forward = along = np.empty((5, steps))
    _drive(car, route.speed, unsteady_foot, slope, along)
    steering, yaw_rate, lateral = across = np.empty((3, steps))
    _steer(car, car.understeer, route.curvature, unsteady_hands, speed, across)
    return Motion(speed, direction, torque, brake, steering, yaw_rate, forward, lateral, slope)


@kernel
def _drive(
    car: Vehicle, wanted: FloatArray, unsteady: FloatArray, slope: FloatArray, out: FloatArray
) -> None:
    pace, direction = 0.0, 1.0
    intent = pedal = -_HOLDING
    for i in range(len(wanted)):
        if pace == 0 and wanted[i] * direction < 0:
            direction = -direction
        goal = max(wanted[i] * direction, 0.0)
        drag = 0.5 * AIR_DENSITY * car.drag_area * pace * pace / car.mass
        resistance = drag + STANDARD_GRAVITY * (car.rolling_resistance + slope[i] * direction)
        demand = min(max((goal - pace) / _SPEED_LAG_S, -_SLOWING_DOWN), _SPEEDING_UP)
        demand += resistance + unsteady[i]
        if goal == 0:
            demand = min(demand, -_HOLDING * (1 + unsteady[i]))
        intent += (demand - intent) * STEP_S / _PEDAL_LAG_S
        pedal += (intent - pedal) * STEP_S / _PEDAL_LAG_S
        coasting = -_ENGINE_BRAKING * min(pace / 5, 1.0)
        push = min(max(pedal, coasting), car.power / car.mass / max(pace, 1.0))
        braking = max(coasting - pedal, 0.0)
        # Brakes and tyres resist motion but cannot reverse it, and let go smoothly at a stop.
        change = max(push - braking - resistance, -pace * _HOLDING / _CRAWL)
        pace = pace + change * STEP_S if pace > 1e-3 or change > 0 else 0.0
        out[0, i] = pace * direction
        out[1, i] = direction
        out[2, i] = push * car.mass * car.wheel_radius
        out[3, i] = braking * car.mass / car.brake_gain
        out[4, i] = change * direction


@kernel
def _steer(
    car: Vehicle,
    understeer: float,
    wanted: FloatArray,
    unsteady: FloatArray,
    speed: FloatArray,
    out: FloatArray,
) -> None:
    front, rear = car.to_front_axle, car.to_rear_axle
    intent = angle = sideways = yaw_rate = 0.0
    for i in range(len(wanted)):
        v = speed[i]
        tightest = _CORNERING / max(v * v, 1.0)
        curvature = min(max(wanted[i], -tightest), tightest)
        curvature += unsteady[i] * min(abs(v), 1.0) / (v * v + 50)
        aim = curvature * (front + rear + understeer * v * v)
        intent += (aim - intent) * STEP_S / _STEERING_LAG_S
        angle += (intent - angle) * STEP_S / _STEERING_LAG_S
        # A backward Euler step, because the tyres are too stiff for a forward one at low speed.
        grip_front = STEP_S * car.front_cornering_stiffness / max(abs(v), _CRAWL)
        grip_rear = STEP_S * car.rear_cornering_stiffness / max(abs(v), _CRAWL)
        coupling = grip_front * front - grip_rear * rear
        a, b = car.mass + grip_front + grip_rear, coupling + STEP_S * car.mass * v
        c, d = coupling, car.yaw_inertia + grip_front * front * front + grip_rear * rear * rear
        momentum = car.mass * sideways + grip_front * v * angle
        spin = car.yaw_inertia * yaw_rate + grip_front * front * v * angle
        before = sideways
        sideways = (momentum * d - b * spin) / (a * d - b * c)
        yaw_rate = (a * spin - c * momentum) / (a * d - b * c)
        out[0, i] = angle
        out[1, i] = yaw_rate
        out[2, i] = (sideways - before) / STEP_S + v * yaw_rate
