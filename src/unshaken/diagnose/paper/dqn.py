"""The deep Q-network that walks around the virtual machine and picks the captures."""

from itertools import pairwise

import numpy as np
import torch
from torch import nn

from unshaken.core.progress import Progress, no_progress
from unshaken.diagnose.paper.environment import Environment
from unshaken.diagnose.paper.pictures import HEIGHT, WIDTH

EPISODES = 100
# The paper states none of the following.
_WIDTHS = (3, 8, 16, 16, 16, 16)
_DISCOUNT = 0.9
_LEARNING_RATES = (1e-3, 1e-5)
_UPDATES_PER_EPISODE = 3
# Chance steers less and less, and not at all after this share of the episodes.
_EXPLORING_SHARE = 0.8


def q_network(outputs: int) -> nn.Sequential:
    """Five blocks of convolution, batch normalisation and ReLU, then one linear layer."""
    blocks = [
        nn.Sequential(nn.Conv2d(before, after, 3, 2, 1), nn.BatchNorm2d(after), nn.ReLU())
        for before, after in pairwise(_WIDTHS)
    ]
    shrink = 2 ** len(blocks)
    latent = _WIDTHS[-1] * -(-HEIGHT // shrink) * -(-WIDTH // shrink)
    return nn.Sequential(*blocks, nn.Flatten(), nn.Linear(latent, outputs))


def explore(
    environment: Environment, *, seed: int = 0, progress: Progress = no_progress
) -> tuple[int, ...]:
    """Train for 100 episodes, and return the views of the best walk of the trained network.

    Views may differ by less than the network's error, so that its last walk is a matter of luck.
    It therefore also walks without chance after each episode of the second half.
    """
    random = np.random.default_rng(seed)
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        agent = _Agent(environment)
    walks = []
    for episode in range(EPISODES):
        done = episode / EPISODES
        progress("Training the DQN", done)
        chance = max(1 - done / _EXPLORING_SHARE, 0)
        agent.walk(chance, random)
        for _ in range(_UPDATES_PER_EPISODE):
            agent.learn(_LEARNING_RATES[0] ** (1 - done) * _LEARNING_RATES[1] ** done)
        if episode >= EPISODES // 2:
            walks.append(agent.walk(0, random))
    return tuple(max(walks, key=environment.reward))


class _Agent:
    """A state is the picture last captured, or a blank one. An action is a view.

    The network has one output for each position and, if there are two, each modality. The
    paper's softmax over each group does not change which output is highest, so it is left out.
    """

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        views = environment.views
        positions = sorted({view.position for view in views})
        modalities = sorted({view.modality for view in views})
        outputs = [[positions.index(view.position)] for view in views]
        if len(modalities) > 1:
            for own, view in zip(outputs, views, strict=True):
                own.append(len(positions) + modalities.index(view.modality))
        self._outputs = np.array(outputs)
        seen = np.stack([view[0][0] for view in environment.pictures])
        self._states = torch.from_numpy(np.concatenate([seen, np.zeros_like(seen[:1])]))
        self._states = self._states.contiguous(memory_format=torch.channels_last)
        self._network = q_network(int(self._outputs.max()) + 1)
        self._optimiser = torch.optim.RMSprop(self._network.parameters())
        self._values = np.zeros((len(self._states), self._outputs.max() + 1))
        # (state, action) -> the best reward that this step gave. Any revisit ends the episode
        # and earns nothing, so all of them are remembered as staying put.
        self._memory = {(view, view): 0.0 for view in range(len(views))}
        # An empty list has no reward. Any constant will do, and this one keeps values small.
        self._baseline = environment.reward([0])

    def walk(self, chance: float, random: np.random.Generator) -> list[int]:
        """One episode, which a revisit ends. Each step earns the change in the list's reward."""
        visited: list[int] = []
        state, earned = len(self._states) - 1, self._baseline
        while True:
            explores = random.random() < chance
            action = (
                self._least_tried(state, random) if explores else int(self._worth(state).argmax())
            )
            if action in visited:
                return visited
            visited.append(action)
            reward = self._environment.reward(visited)
            step = (state, action)
            self._memory[step] = max(reward - earned, self._memory.get(step, -np.inf))
            state, earned = action, reward

    def learn(self, learning_rate: float) -> None:
        """One RMSProp step on the whole memory."""
        values = self._network(self._states)
        self._values = values.detach().numpy()
        targets = np.full(values.shape, -np.inf, np.float32)
        for (state, action), reward in self._memory.items():
            # Staying is worth exactly nothing, so measuring from it cancels the network's error.
            worth = self._worth(action)
            future = 0 if action == state else worth.max() - worth[action]
            # A position is worth what its better modality gives, and the reverse.
            np.maximum.at(targets[state], self._outputs[action], reward + _DISCOUNT * future)
        tried = torch.from_numpy(np.isfinite(targets))
        loss = nn.functional.smooth_l1_loss(values[tried], torch.from_numpy(targets)[tried])
        self._optimiser.param_groups[0]["lr"] = learning_rate
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()

    def _worth(self, state: int) -> np.ndarray:
        return self._values[state][self._outputs].mean(axis=1)

    def _least_tried(self, state: int, random: np.random.Generator) -> int:
        """A hundred episodes are few, so chance prefers steps that were never taken."""
        taken = {action for origin, action in self._memory if origin == state}
        actions = range(len(self._outputs))
        return int(random.choice([action for action in actions if action not in taken] or actions))
