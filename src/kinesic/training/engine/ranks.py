"""Training in several processes under `torchrun`. Each takes its part of every batch."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed, nn


@dataclass(frozen=True)
class Rank:
    number: int = 0
    count: int = 1

    def wait_for_all(self) -> None:
        if self.count > 1:
            distributed.barrier()

    def average(self, network: nn.Module, loss: Tensor) -> None:
        """Replace the gradients and the loss by their means over all processes."""
        if self.count == 1:
            return
        values = [loss.detach(), *(w.grad for w in network.parameters() if w.grad is not None)]
        flat = torch.cat([value.flatten() for value in values]) / self.count
        distributed.all_reduce(flat)
        for value, mean in zip(values, flat.split([v.numel() for v in values]), strict=True):
            value.copy_(mean.view(value.shape))


@contextmanager
def own_rank() -> Iterator[Rank]:
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        yield Rank()
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if torch.cuda.is_available() else "gloo")
    try:
        yield Rank(distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
