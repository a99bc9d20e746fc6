"""DGCNN: Wang et al. 2019, Dynamic Graph CNN for Learning on Point Clouds."""

import re
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Self

import torch
from torch import Tensor, nn

from fsbench.core.errors import InputError
from fsbench_plugins.extractors.networks.layers import Dense, Network, Norm, leaky, linear, max_and_mean
from fsbench_plugins.extractors.networks.neighbors import gather, nearest


class DGCNN(Network):
    def __init__(self, classes: int, normals: bool = False, neighbors: int = 20, width: int = 512) -> None:
        """With no classes it has no head, like the encoder of an autoencoder."""
        super().__init__()
        self.classes, self.neighbors, self.width = classes, neighbors, width
        self.conv1, self.conv2 = Dense(6, 64), Dense(128, 64)
        self.conv3, self.conv4 = Dense(128, 128), Dense(256, 256)
        self.conv5 = Dense(512, width)
        if classes:
            self.linear1, self.bn6 = linear(2 * width, 512), Norm(512)
            self.linear2, self.bn7 = nn.Linear(512, 256), Norm(256)
            self.linear3 = nn.Linear(256, classes)
            self.dropout = nn.Dropout(0.5)

    @classmethod
    def fitting(cls, state: Mapping[str, Tensor], **options: int) -> tuple[Self, dict[str, Tensor]]:
        renamed = {re.sub(r"^(encoder|classifier)\.", "", key): value for key, value in state.items()}
        # The authors store `convN.1` a second time as `bnN`.
        kept = {key: value for key, value in renamed.items() if not re.match(r"(bn[1-5]|decoder)\.", key)}
        classes = len(kept["linear3.bias"]) if "linear1.weight" in kept else 0
        return cls(classes, width=len(kept["conv5.0.weight"]), **options), kept  # type: ignore[arg-type]

    def pooled(self, clouds: Tensor) -> Tensor:
        levels = [clouds[..., :3]]
        for conv in self.conv1, self.conv2, self.conv3, self.conv4:
            levels.append(self._edge_convolution(conv, levels[-1]))
        with self.mixed_precision(clouds):
            embedded = leaky(self.conv5(torch.cat(levels[1:], dim=-1)))
        return max_and_mean(embedded.to(clouds.dtype))

    def _edge_convolution(self, conv: Dense, x: Tensor) -> Tensor:
        sets = nearest(x, x, self.neighbors, self.plain)
        if self.plain:
            others = gather(x, sets)
            own = x[:, :, None].expand_as(others)
            return leaky(conv(torch.cat([others - own, own], dim=-1))).amax(2)
        of_difference, of_own = conv.weight.chunk(2, dim=1)
        # The first layer's inputs are positions, whose differences are small beside their values.
        with nullcontext() if conv is self.conv1 else self.mixed_precision(x):
            of_neighbor, of_centre = x @ of_difference.T, x @ (of_own - of_difference).T
        return leaky(conv.edge_maximum(of_neighbor.to(x.dtype), of_centre.to(x.dtype), sets))

    def hidden(self, pooled: Tensor) -> Tensor:
        if not self.classes:
            raise InputError("This checkpoint has no classifier, and so no hidden layer. Add layer=pooled.")
        return leaky(self.bn6(self.linear1(pooled)))

    def logits(self, hidden: Tensor) -> Tensor:
        logits: Tensor = self.linear3(self.dropout(leaky(self.bn7(self.linear2(self.dropout(hidden))))))
        return logits

    def paper_features(self, pooled: Tensor) -> Tensor:
        """Take the max-pooled half. In the wider ModelNet40 checkpoints only the head is 512 wide."""
        return pooled[:, :512] if self.width == 512 else self.hidden(pooled)
