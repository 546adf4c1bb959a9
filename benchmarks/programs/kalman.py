"""A batch of Kalman filters tracks positions and velocities in space over a few frames.

A Rauch-Tung-Striebel smoother then goes back over the frames.
"""

from collections.abc import Callable

import torch

TRACKS, FRAMES = 100_000, 4


def prepare() -> Callable[[], torch.Tensor]:
    identity = torch.eye(6, device="cuda")
    f = identity + 0.1 * torch.ones(3, device="cuda").diag(3)
    h = identity[:3]
    q = 0.01 * identity
    r = torch.diag_embed(0.1 + torch.rand(TRACKS, 3, device="cuda"))
    measurements = torch.randn(FRAMES, TRACKS, 3, 1, device="cuda")

    def step() -> torch.Tensor:
        x, p = f.new_zeros(TRACKS, 6, 1), identity.repeat(TRACKS, 1, 1)
        predicted, filtered = [], []
        for z in measurements:
            x, p = f @ x, f @ p @ f.T + q
            predicted.append((x, p))
            gain = torch.linalg.solve(h @ p @ h.T + r, h @ p).mT
            x, p = x + gain @ (z - h @ x), (identity - gain @ h) @ p
            filtered.append((x, p))
        for (x_now, p_now), (x_next, p_next) in zip(
            filtered[-2::-1], predicted[:0:-1], strict=True
        ):
            gain = torch.linalg.solve(p_next, f @ p_now).mT
            x, p = x_now + gain @ (x - x_next), p_now + gain @ (p - p_next) @ gain.mT
        return torch.cat([x, p], dim=-1)

    return step
