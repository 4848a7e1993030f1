"""Copy the pictures in which DETR (Carion et al. 2020) finds nobody.

    python screen_with_detr.py OUT FOLDER...

Unlike MediaPipe, it finds people who are small or turned away, and takes no animal for one.
"""

import argparse
import json
import re
import shutil
from pathlib import Path

import cv2
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

MODEL = "facebook/detr-resnet-50"
PERSON, LEAST_CHANCE = 1, 0.5
PIXELS = 320 * 256
MEAN, DEVIATION = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
TIMM_TO_TRANSFORMERS = {
    r"model\.conv1\.": "model.embedder.embedder.convolution.",
    r"model\.bn1\.": "model.embedder.embedder.normalization.",
    r"\.layer(\d)\.": lambda match: f".encoder.stages.{int(match[1]) - 1}.layers.",
    r"\.conv(\d)\.": lambda match: f".layer.{int(match[1]) - 1}.convolution.",
    r"\.bn(\d)\.": lambda match: f".layer.{int(match[1]) - 1}.normalization.",
    r"\.downsample\.0\.": ".shortcut.convolution.",
    r"\.downsample\.1\.": ".shortcut.normalization.",
}


def load_detr() -> DetrForObjectDetection:
    """On Transformers' own ResNet, since timm's needs torchvision."""
    weights = {}
    for name, value in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        for old, new in TIMM_TO_TRANSFORMERS.items():
            name = re.sub(old, new, name)
        weights[name] = value
    labels = json.loads(Path(hf_hub_download(MODEL, "config.json")).read_text())["id2label"]
    backbone = ResNetConfig(out_features=["stage4"])
    config = DetrConfig(backbone_config=backbone, num_labels=len(labels))
    model, report = DetrForObjectDetection.from_pretrained(
        None, config=config, state_dict=weights, output_loading_info=True
    )
    assert not report["missing_keys"], report["missing_keys"]
    return model.eval().to(memory_format=torch.channels_last)


@torch.no_grad()
def shows_somebody(model: DetrForObjectDetection, file: Path) -> bool:
    picture = cv2.imread(str(file), cv2.IMREAD_COLOR_RGB)
    zoom = (PIXELS / picture[..., 0].size) ** 0.5
    size = [max(round(zoom * side / 32), 1) * 32 for side in picture.shape[1::-1]]
    pixels = torch.from_numpy(cv2.resize(picture, size, interpolation=cv2.INTER_AREA)) / 255
    with torch.autocast("cpu", torch.bfloat16):
        logits = model(((pixels - MEAN) / DEVIATION)[None].permute(0, 3, 1, 2)).logits
    return bool(logits[0].float().softmax(dim=-1)[:, PERSON].max() >= LEAST_CHANCE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    arguments = parser.parse_args()
    model, partial = load_detr(), arguments.out.with_suffix(".partial")
    partial.mkdir(parents=True, exist_ok=True)
    for folder in arguments.folders:
        for file in sorted(folder.glob("*.jpg")):
            if not shows_somebody(model, file):
                shutil.copyfile(file, partial / f"{folder.name}_{file.name}")
    partial.rename(arguments.out)


if __name__ == "__main__":
    main()
