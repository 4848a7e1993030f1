"""Our own ResNet-18 and Muon, against other libraries' given the same numbers."""

import re
from pathlib import Path

import pytest
import torch
import transformers

from kinesic.training.engine.optimiser import KernelMuon
from kinesic.training.networks.pretrained import ResNet18

TIMM_TO_TRANSFORMERS = [
    (r"^conv1\.", "embedder.embedder.convolution."),
    (r"^bn1\.", "embedder.embedder.normalization."),
    (r"^layer(\d)\.", lambda match: f"encoder.stages.{int(match[1]) - 1}.layers."),
    (r"\.conv(\d)\.", lambda match: f".layer.{int(match[1]) - 1}.convolution."),
    (r"\.bn(\d)\.", lambda match: f".layer.{int(match[1]) - 1}.normalization."),
    (r"\.downsample\.0\.", ".shortcut.convolution."),
    (r"\.downsample\.1\.", ".shortcut.normalization."),
]


def transformers_name(name):
    for pattern, replacement in TIMM_TO_TRANSFORMERS:
        name = re.sub(pattern, replacement, name)
    return name


def test_resnet_18_gives_the_features_of_transformers_resnet():
    ours = ResNet18("timm/resnet18.a1_in1k").eval()
    ours.load_pretrained(Path())
    config = transformers.ResNetConfig(
        layer_type="basic", depths=[2, 2, 2, 2], hidden_sizes=[64, 128, 256, 512]
    )
    theirs = transformers.ResNetModel(config).eval()
    theirs.load_state_dict({transformers_name(k): v for k, v in ours.state_dict().items()})
    # Odd sides, so that a wrong padding or stride would show.
    pixels = torch.randn(2, 3, 97, 75, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        features, expected = ours(pixels), theirs(pixels).pooler_output.flatten(1)
    assert expected.max() > 0.5
    torch.testing.assert_close(features, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("shape", [(16, 8, 3, 3), (48, 3, 3, 3)], ids=["wide", "tall"])
def test_muon_moves_a_kernel_as_pytorchs_moves_its_matrix(shape):
    generator, rate, decay = torch.Generator().manual_seed(0), 0.02, 0.3
    start = torch.randn(shape, generator=generator)
    kernel, matrix = (torch.nn.Parameter(w.clone()) for w in (start, start.flatten(1)))
    ours = KernelMuon([kernel], decay, torch.float32)
    ours.param_groups[0]["lr"] = rate
    theirs = torch.optim.Muon([matrix], rate, decay, adjust_lr_fn="match_rms_adamw")
    for _ in range(5):
        kernel.grad = torch.randn(shape, generator=generator)
        matrix.grad = kernel.grad.flatten(1).clone()
        ours.step()
        theirs.step()
    decayed = start.flatten(1) * (1 - rate * decay) ** 5
    # PyTorch orthogonalises in bfloat16, which alone costs about 1% of the update.
    assert (kernel.flatten(1) - matrix).norm() < 0.02 * (matrix - decayed).norm()
