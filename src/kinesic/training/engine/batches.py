"""The stream of training batches.

Examples are made in packs. A pack goes to the device once, is answered by the teacher once, and is
then part of `reuse` batches, each time varied on the device. So a few cores can fill a GPU, and a
CPU can afford a teacher.
"""

from collections import deque
from collections.abc import Iterator

import cv2
import torch
from torch.utils.data import DataLoader, Dataset

from kinesic.core.errors import KinesicError
from kinesic.training.engine.ranks import Rank
from kinesic.training.engine.task import Batch, Task, Teacher, no_teacher

_STEPS_BETWEEN_USES = 48


class _Packs(Dataset[Batch]):
    def __init__(self, task: Task, rank: Rank, teacher: Teacher) -> None:
        self.teacher = teacher
        self.task, self.part = task, slice(rank.number, None, rank.count)
        self.size = task.recipe.schedule.batch // task.recipe.schedule.reuse
        if self.size % rank.count:
            raise KinesicError(f"the recipe's batch cannot be shared by {rank.count} processes")

    def __getitem__(self, number: int) -> Batch:
        examples = self.task.batch([number], self.size, part=self.part)
        pack = {name: torch.from_numpy(values) for name, values in examples.items()}
        return pack | self.teacher(pack["pixels"])


def batches(
    task: Task,
    steps: range,
    *,
    teacher: Teacher,
    rank: Rank,
    workers: int,
    device: torch.device,
) -> Iterator[Batch]:
    """One for each step. It seeds PyTorch for that step, so a resumed run gets the same ones."""
    reuse = task.recipe.schedule.reuse
    lead = (reuse - 1) * _STEPS_BETWEEN_USES
    if workers:
        task.load_all()
    # A teacher on the CPU runs in the workers, beside its pupil.
    in_workers, on_device = (teacher, no_teacher) if device.type == "cpu" else (no_teacher, teacher)
    packs = DataLoader(
        _Packs(task, rank, in_workers),
        batch_size=None,
        sampler=range(steps.start, steps.stop + lead),
        num_workers=workers,
        prefetch_factor=8 if workers else None,
        pin_memory=device.type == "cuda",
        worker_init_fn=lambda _: cv2.setNumThreads(0),
        # Only forked workers share the pictures that are loaded.
        multiprocessing_context="fork" if workers else None,
    )
    window: deque[Batch] = deque(maxlen=lead + 1)
    for step, pack in enumerate(packs, start=steps.start - lead):
        pack = {name: value.to(device, non_blocking=True) for name, value in pack.items()}
        window.append(pack | on_device(pack["pixels"]))
        if step < steps.start:
            continue
        torch.manual_seed(hash((task.recipe.seed, step, rank.number)) % 2**63)
        if reuse == 1:
            yield window[0]
        else:
            used = list(window)[::_STEPS_BETWEEN_USES]
            yield task.varied({name: torch.cat([own[name] for own in used]) for name in used[0]})
