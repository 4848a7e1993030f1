"""What `--device cuda` does on a GPU. See docs/benchmarks.md."""

import argparse
import time

import numpy as np
from measure import run, show

import kinesic
from kinesic.models.model import Model, model_file
from kinesic.train.float_model import float_model


def networks(_):
    """frames a second through the pose network, with the copies to the GPU and back"""
    for name in ("default", "accurate"):
        model = Model.open("body-pose", name)
        side = model.card.preprocessing["pixels"]
        model = float_model(model, model_file("body-pose", name), "cuda")
        for batch in (8, 256):
            pixels = np.random.default_rng(0).integers(0, 256, (batch, side, side, 3), np.uint8)
            seconds = [seconds_of(model, pixels) for _ in range(50)]
            show(f"{name}, {batch} at once", f"{batch / np.median(seconds):,.0f}")


def tracking(setup):
    """frames a second on one_minute.mp4 once loaded, and the mean distance from int8"""
    video = setup.data / "video/val/one_minute.mp4"
    for name in ("default", "accurate"):
        int8, exact = (kinesic.track_body(video, model=name, device=d) for d in ("cpu", "cuda"))
        show(f"{name}, apart", f"{np.nanmean(np.linalg.norm(int8.xy - exact.xy, axis=-1)):.2f} px")
        for device in ("cpu", "cuda"):
            seconds = seconds_of(kinesic.track_body, video, model=name, device=device)
            show(f"{name}, {device}", f"{len(int8.frame) / seconds:,.0f}")


def seconds_of(work, *arguments, **options):
    began = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - began


if __name__ == "__main__":
    run(argparse.ArgumentParser(description=__doc__), [networks, tracking])
