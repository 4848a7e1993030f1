import pytest
import torch

from kinesic.train.winograd import Conv2d


@pytest.mark.parametrize(
    ("channels", "height", "width", "stride", "tiled"),
    [(48, 5, 5, 1, True), (64, 10, 20, 1, True), (64, 10, 12, 1, False), (64, 10, 10, 2, False)],
)
def test_answers_and_gradients_are_those_of_pytorchs_layer(channels, height, width, stride, tiled):
    torch.manual_seed(0)
    layer = Conv2d(channels, 24, 3, stride, 1, bias=False)
    features = torch.randn(3, channels, height, width, requires_grad=True)
    ours = layer(features)
    theirs = torch.nn.functional.conv2d(features, layer.weight, None, stride, 1)
    assert ("Convolution" not in ours.grad_fn.name()) == tiled
    pull = torch.randn_like(theirs)
    results = [
        (output, *torch.autograd.grad(output, (features, layer.weight), pull))
        for output in (ours, theirs)
    ]
    for own, known in zip(*results, strict=True):
        assert (own - known).norm() < 2e-5 * known.norm()
