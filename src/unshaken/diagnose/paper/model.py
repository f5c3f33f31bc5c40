"""The prototypical network, on the planned captures stacked along their colour channels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from unshaken.core.errors import InputError
from unshaken.core.files import PathLike
from unshaken.core.progress import Progress, no_progress
from unshaken.diagnose.model import FORMAT_VERSION, JOB
from unshaken.diagnose.paper.environment import Environment
from unshaken.diagnose.paper.pictures import HEIGHT, WIDTH, picture_of
from unshaken.diagnose.results import Diagnosis
from unshaken.diagnose.takes import Capture, View
from unshaken.models.file import ModelFile, save_model

EPOCHS, FILTERS = 100, 64
_BLOCKS, _HIDDEN, _EMBEDDING = 4, 256, 128
_LEARNING_RATE, _BETAS = 2e-4, (0.5, 0.999)


def embedding_network(captures: int, filters: int = FILTERS) -> nn.Sequential:
    """Four blocks of convolution, batch normalisation, ReLU and pooling; two linear layers."""
    blocks = [
        nn.Sequential(
            nn.Conv2d(before, after, 3, padding=1),
            nn.BatchNorm2d(after),
            nn.ReLU(inplace=True),
            nn.MaxPool2d(2),
        )
        for before, after in pairwise([3 * captures, *[filters] * _BLOCKS])
    ]
    latent = filters * (HEIGHT >> _BLOCKS) * (WIDTH >> _BLOCKS)
    head = nn.Linear(latent, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, _EMBEDDING)
    return nn.Sequential(*blocks, nn.Flatten(), *head)


@dataclass(frozen=True, eq=False)
class PaperModel:
    """Names the nearest prototype. The paper has no unknown, hierarchy or evidence."""

    views: list[View]
    conditions: list[str]
    seconds: float
    high_hz: float
    network: nn.Sequential
    prototypes: torch.Tensor

    @classmethod
    def train(
        cls,
        environment: Environment,
        captures: Sequence[int],
        *,
        epochs: int = EPOCHS,
        filters: int = FILTERS,
        seed: int = 0,
        progress: Progress = no_progress,
    ) -> "PaperModel":
        """Each epoch draws a support and a query of each condition: the same, if it has one."""
        inputs = [
            _stacked(environment, captures, index) for index in range(len(environment.conditions))
        ]
        random = np.random.default_rng(seed)
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            network = embedding_network(len(captures), filters)
        optimiser = torch.optim.Adam(network.parameters(), _LEARNING_RATE, _BETAS)
        count, drawn = len(inputs), min(2, *map(len, inputs))
        for epoch in range(epochs):
            progress("Training the prototypical network", epoch / epochs)
            picks = [takes[random.choice(len(takes), drawn, replace=False)] for takes in inputs]
            embedded = _embed(network, torch.stack(picks, dim=1).flatten(0, 1))
            closeness = -_squared_distances(embedded[-count:], embedded[:count])
            loss = nn.functional.nll_loss(closeness.log_softmax(dim=1), torch.arange(count))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        network.eval()
        with torch.no_grad():
            prototypes = torch.stack([_embed(network, takes).mean(dim=0) for takes in inputs])
        views = [environment.views[index] for index in captures]
        conditions = list(environment.conditions)
        return cls(views, conditions, environment.seconds, environment.high_hz, network, prototypes)

    @property
    def notes(self) -> list[str]:
        return ["The paper's method always names a condition; it never says unknown."]

    def predict(self, capture: Capture) -> Diagnosis:
        takes, _ = capture.by_view(self.views)
        if missing := [str(view) for view in self.views if view not in takes]:
            raise InputError(f"{capture.source}: this model also needs {', '.join(missing)}")
        pictures = [
            picture_of(takes[view][0], seconds=self.seconds, high_hz=self.high_hz)
            for view in self.views
        ]
        with torch.no_grad():
            embedded = _embed(self.network, torch.from_numpy(np.concatenate(pictures))[None])
        squared = _squared_distances(embedded, self.prototypes)[0]
        shares, order = (-squared).softmax(dim=0).tolist(), squared.argsort().tolist()
        nearest = self.conditions[order[0]]
        gap = float(torch.pdist(self.prototypes).min().clamp(min=1e-9))
        return Diagnosis(
            source=capture.source,
            condition=nearest,
            nearest=nearest,
            novelty=float(squared.min().sqrt()) / gap,
            answer=nearest,
            confidence=shares[order[0]],
            probabilities={self.conditions[index]: shares[index] for index in order},
        )

    def save(self, path: PathLike, *, inputs: Iterable[PathLike] = ()) -> None:
        settings = {
            "method": "paper",
            "views": self.views,
            "conditions": self.conditions,
            "seconds": self.seconds,
            "high_hz": self.high_hz,
        }
        tensors = self.network.state_dict() | {"prototypes": self.prototypes}
        arrays = {name: tensor.numpy() for name, tensor in tensors.items()}
        save_model(path, ModelFile(JOB, FORMAT_VERSION, settings, arrays), inputs=inputs)

    @classmethod
    def from_file(cls, file: ModelFile) -> "PaperModel":
        settings = file.settings
        tensors = {name: torch.from_numpy(array) for name, array in file.arrays.items()}
        prototypes, views = tensors.pop("prototypes"), [View(*view) for view in settings["views"]]
        conditions = list(map(str, settings["conditions"]))
        seconds, high_hz = float(settings["seconds"]), float(settings["high_hz"])
        if not (
            prototypes.shape == (len(conditions), _EMBEDDING)
            and len(conditions) > 1
            and all(np.isfinite(array).all() for array in file.arrays.values())
            and seconds > 0
            and high_hz > 0
        ):
            raise ValueError("the model holds impossible values")
        network = embedding_network(len(views), len(tensors["0.0.weight"]))
        network.load_state_dict(tensors)
        return cls(views, conditions, seconds, high_hz, network.eval(), prototypes)


def _stacked(environment: Environment, captures: Sequence[int], condition: int) -> torch.Tensor:
    """Takes x 3n channels x height x width."""
    stacks = [environment.pictures[view][condition] for view in captures]
    count = min(map(len, stacks))
    return torch.from_numpy(np.concatenate([stack[:count] for stack in stacks], axis=1))


def _embed(network: nn.Sequential, batch: torch.Tensor) -> torch.Tensor:
    return network(batch.contiguous(memory_format=torch.channels_last))


def _squared_distances(queries: torch.Tensor, prototypes: torch.Tensor) -> torch.Tensor:
    return (queries[:, None] - prototypes).square().sum(dim=2)
