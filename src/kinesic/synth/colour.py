"""A plain colour picture of a scene: a colour for each material, under one light."""

import cv2
import numpy as np

from kinesic.core.camera import Camera
from kinesic.synth.scene import Material, Scene

_DARK_SKIN, _LIGHT_SKIN = np.array([85.0, 55, 40]), np.array([245.0, 205, 180])


def random_palette(rng: np.random.Generator) -> np.ndarray:
    """An RGB colour for each material: (materials, 3)."""
    palette = rng.uniform(20, 235, (len(Material), 3))
    palette[Material.SKIN] = _DARK_SKIN + rng.random() * (_LIGHT_SKIN - _DARK_SKIN)
    palette[Material.HAIR] = rng.uniform(15, 190) * np.array([1, 0.8, 0.6])
    return palette


def colour_picture(
    scene: Scene, camera: Camera, palette: np.ndarray, light: np.ndarray
) -> np.ndarray:
    """Render (height, width, 3) RGB. `light` is a unit vector towards the lamp, or zero."""
    depth, material = scene.render(camera)
    pixel_mm = np.maximum(depth, 1) / camera.fx
    dx, dy = (cv2.Sobel(depth, -1, x, 1 - x, ksize=1, scale=0.5) / pixel_mm for x in (1, 0))
    facing = (light[0] * dx + light[1] * dy - light[2]) / np.sqrt(dx**2 + dy**2 + 1)
    shade = 1 - 0.6 * (np.linalg.norm(light) - facing.clip(0))
    return (palette.astype(np.float32)[material] * shade[..., None]).clip(0, 255).astype(np.uint8)
