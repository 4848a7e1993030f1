"""Reading the tensors of version 1 checkpoints, whose layers had other names."""

import re

import torch
from torch import Tensor

_DINO = "trunk.pretrained."
_DINO_NAMES = {
    r"^blocks\.": "encoder.layer.",
    r"^patches\.": "embeddings.patch_embeddings.projection.",
    r"^places$": "embeddings.position_embeddings",
    r"\.gather\.": ".attention.o_proj.",
    r"\.widen\.": ".mlp.fc1.",
    r"\.narrow\.": ".mlp.fc2.",
    r"\.scale(\d)$": r".layer_scale\1.lambda1",
}


def from_version_1(tensors: dict[str, Tensor], transformer: bool) -> dict[str, Tensor]:
    """A transformer's optimiser begins anew, since its weights are now split differently."""
    migrated: dict[str, Tensor] = {}
    for key, value in tensors.items():
        part, _, name = key.partition("/")
        if transformer and name.startswith(_DINO):
            for own, tensor in _dino_tensors(name.removeprefix(_DINO), value).items():
                migrated[f"{part}/{_DINO}model.{own}"] = tensor
        elif name == "habits":
            migrated[f"{part}/annotator_offsets"] = value
        elif not (transformer and part.startswith("optimiser")):
            migrated[key] = value
    return migrated


def _dino_tensors(name: str, value: Tensor) -> dict[str, Tensor]:
    for old, new in _DINO_NAMES.items():
        name = re.sub(old, new, name)
    if ".ask." in name:
        parts = zip("qkv", value.chunk(3), strict=True)
        return {name.replace("ask", f"attention.{role}_proj"): own.clone() for role, own in parts}
    if name != "embeddings.position_embeddings":
        return {name: value}
    # The class token was part of its position embedding, and the last norm had no weights.
    token = torch.zeros_like(value[:, :1])
    return {
        name: value,
        "embeddings.cls_token": token,
        "embeddings.mask_token": token[0].clone(),
        "layernorm.weight": token[0, 0] + 1,
        "layernorm.bias": token[0, 0].clone(),
    }
