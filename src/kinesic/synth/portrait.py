"""Colour renders of a head that wears a photograph of a face, with exact points and rotation."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from kinesic.core.face import INNER_LIPS, LEFT_EYE, RIGHT_EYE
from kinesic.core.rotation import from_angles, rigid
from kinesic.synth.face_rig import SKIN_VERTICES, FaceRig
from kinesic.synth.raster import CYLINDER, Lens, draw_mesh, draw_solids, kernel
from kinesic.synth.scene import Material, Scene
from kinesic.synth.sitter import Sitter

SPAN = 1.8
"""The width of a render, in face sizes."""
_SUPERSAMPLING = 1.5
_TEETH = len(Material)
_FIRST_TRIANGLE = _TEETH + 1
"""In the buffer of surfaces, smaller numbers are the materials of solids."""
_PINNED = [point for point in range(68) if point not in INNER_LIPS[-3:]]
"""Closed lips have these three points twice."""
_CHEEKS = [[2, 31], [14, 35], [3, 48], [13, 54], [1, 29], [15, 29]]
_IRISES = np.array([[45, 28, 20], [20, 14, 12], [85, 55, 30], [80, 105, 125], [80, 90, 60]])


class Skin(NamedTuple):
    """A photograph of a face from the front, with open eyes and closed lips."""

    picture: np.ndarray
    points: np.ndarray


class Portrait(NamedTuple):
    picture: np.ndarray
    points: np.ndarray
    """(68, 2) in pixels."""
    shape: np.ndarray
    """(68, 3) in the head frame."""
    visible: np.ndarray
    """(68,): whether nothing lies before each point."""


@dataclass(frozen=True)
class _Surfaces:
    """What the camera sees at each pixel."""

    depth: np.ndarray
    ids: np.ndarray
    attributes: np.ndarray
    """Of the mesh: the normal, then the vertices' attributes, interpolated."""


class PortraitRenderer:
    def __init__(self, rig: FaceRig, side: int = 144) -> None:
        self.rig, self.side = rig, side
        rest = rig.model.vertices
        pins = rest[rig.landmarks[_PINNED], :2]
        spline = RBFInterpolator(pins, np.eye(len(pins)), smoothing=5.0)
        self._to_photo = spline(rest[:, :2]).astype(np.float32)
        self._photo_share = _within_outline(rest, rest[rig.landmarks])
        self._iris_distance = _iris_offsets(rest)

    def render(
        self,
        rng: np.random.Generator,
        face: np.ndarray,
        rotation: np.ndarray,
        skin: Skin,
        background: np.ndarray,
        plain: bool = False,
    ) -> Portrait:
        """Picture the vertices `face`, turned by `rotation`, from straight ahead.

        The same random state gives the same hair, clothes and light. A `plain` head wears no
        glasses, hat or mask.
        """
        shape = face[self.rig.landmarks]
        sitter = Sitter.with_face(rng, self.rig.model, face.astype(float), plain=plain)
        hair = sitter.face.materials == Material.HAIR
        sitter.face.vertices[~hair] = face[~hair]  # Beards come with the photograph.
        _add_teeth(sitter.worn, shape)
        distance = np.exp(rng.uniform(np.log(450), np.log(2500)))
        pose = rigid(rotation, (0, 0, distance) - rotation @ shape.mean(axis=0))
        scene = sitter.posed(pose, rotation @ from_angles(*rng.normal(0, (18, 8, 5))))

        seen = face @ rotation.T + pose[:3, 3]
        rays = self.rig.pictured_points(seen[:, :2] / seen[:, 2:])
        low, high = rays.min(axis=0), rays.max(axis=0)
        side = round(self.side * _SUPERSAMPLING)
        focal = side / (SPAN * (high - low).max())
        centre = (side - 1) / 2 - focal * (low + high) / 2
        attributes = np.column_stack(
            [self._photo_positions(skin), self._photo_share, hair, self._iris_distance]
        )
        lens = focal, focal, centre[0], centre[1]
        surfaces = _surfaces(scene, lens, side, attributes.astype(np.float32))
        picture = _lit(rng, _albedo(rng, surfaces, skin), surfaces, focal)
        background = cv2.resize(background, (side, side))
        picture = np.where(surfaces.ids[..., None] > 0, picture, background)
        picture = cv2.resize(picture, (self.side, self.side), interpolation=cv2.INTER_AREA)
        points = rays * focal + centre
        columns, rows = points.round().astype(int).T
        in_front = seen[self.rig.landmarks, 2] - surfaces.depth[rows, columns]
        return Portrait(picture, (points + 0.5) * self.side / side - 0.5, shape, in_front < 9)

    def _photo_positions(self, skin: Skin) -> np.ndarray:
        points = skin.points.astype(np.float32)
        for eye in (RIGHT_EYE, LEFT_EYE):  # Keep the photographed eyeball off the lids.
            points[eye] += (points[eye] - points[eye].mean(axis=0)) * (0.05, 0.3)
        return self._to_photo @ points[_PINNED]


def _within_outline(rest: np.ndarray, points: np.ndarray) -> np.ndarray:
    """For each vertex, 1 where a frontal photograph shows it well, falling to 0 at the jaw."""
    x, y, z = rest.T
    heights = [-125, -95, *points[:9, 1]]
    half_width = np.interp(y, heights, [30, 62, *np.abs(points[:8, 0]), 14])
    across = np.clip((half_width - np.abs(x) - 3) / 14, 0, 1)
    ends = np.clip((points[8, 1] - y) / 6, 0, 1) * np.clip((y + 105) / 25, 0, 1)
    return across * ends * np.clip((55 - z) / 20, 0, 1)


def _iris_offsets(rest: np.ndarray) -> np.ndarray:
    """(vertices, 3): x and y from the pupil, and 1 on the eyeballs."""
    offsets = np.zeros((len(rest), 3))
    for eyeball in np.split(np.arange(SKIN_VERTICES, len(rest)), 2):
        offsets[eyeball] = rest[eyeball] - rest[eyeball[np.argmin(rest[eyeball, 2])]]
        offsets[eyeball, 2] = 1
    return offsets


def _add_teeth(worn: Scene, shape: np.ndarray) -> None:
    upper = shape[33] + (0, 19, 37)
    lower = (shape[8] + shape[66]) / 2 + (0, -15, 32)
    for centre, radii in ((upper, (23, 6, 26)), (lower, (20, 4, 22))):
        worn.add(CYLINDER, Material.HARD, centre, radii)
        worn.kinds[-1] = (CYLINDER, _TEETH)


def _surfaces(scene: Scene, lens: Lens, side: int, attributes: np.ndarray) -> _Surfaces:
    depth, ids = np.full((side, side), 1e9, np.float32), np.zeros((side, side), np.int32)
    mesh = scene.meshes[0]
    # With corners of its own, each triangle can carry its number as a material.
    corners = np.take(mesh.vertices, mesh.triangles.ravel(), axis=0)
    numbers = np.arange(len(corners), dtype=np.int32)
    draw_mesh(depth, ids, lens, corners, numbers.reshape(-1, 3), numbers // 3 + _FIRST_TRIANGLE)
    shapes, materials = np.array(scene.kinds).T
    opaque = materials != Material.GLASS
    transforms = np.array(scene.transforms)[opaque]
    draw_solids(depth, ids, lens, transforms, shapes[opaque], materials[opaque])
    triangle = ids - np.int32(_FIRST_TRIANGLE)
    return _Surfaces(
        depth, ids, _interpolate(triangle, lens, mesh.vertices, mesh.triangles, attributes)
    )


@kernel
def _interpolate(
    triangle: np.ndarray,
    lens: Lens,
    vertices: np.ndarray,
    triangles: np.ndarray,
    attributes: np.ndarray,
) -> np.ndarray:
    """The smooth normal and the attributes at each pixel that shows a triangle."""
    fx, fy, cx, cy = lens
    values = np.zeros((len(vertices), 3 + attributes.shape[1]), np.float32)
    values[:, 3:] = attributes
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        for axis in range(3):
            i, j = (axis + 1) % 3, (axis + 2) % 3
            normal = (vertices[b, i] - vertices[a, i]) * (vertices[c, j] - vertices[a, j])
            normal -= (vertices[b, j] - vertices[a, j]) * (vertices[c, i] - vertices[a, i])
            values[a, axis] += normal
            values[b, axis] += normal
            values[c, axis] += normal
    us, vs = vertices[:, 0] / vertices[:, 2] * fx + cx, vertices[:, 1] / vertices[:, 2] * fy + cy
    out = np.zeros((values.shape[1], *triangle.shape), np.float32)
    for v in range(triangle.shape[0]):
        for u in range(triangle.shape[1]):
            shown = triangle[v, u]
            if shown < 0:
                continue
            a, b, c = triangles[shown, 0], triangles[shown, 1], triangles[shown, 2]
            bu, bv, cu, cv = us[b] - us[a], vs[b] - vs[a], us[c] - us[a], vs[c] - vs[a]
            wb = ((u - us[a]) * cv - cu * (v - vs[a])) / (bu * cv - cu * bv)
            wc = (bu * (v - vs[a]) - (u - us[a]) * bv) / (bu * cv - cu * bv)
            for k in range(values.shape[1]):
                out[k, v, u] = (1 - wb - wc) * values[a, k] + wb * values[b, k] + wc * values[c, k]
    return out


def _mix(under: np.ndarray, over: np.ndarray, share: np.ndarray) -> np.ndarray:
    share = share.clip(0, 1)
    return cv2.blendLinear(under, over, 1 - share, share)


def _albedo(rng: np.random.Generator, surfaces: _Surfaces, skin: Skin) -> np.ndarray:
    _, _, normal_z, u, v, photo_share, hair_share, iris_x, iris_y, eyeball = surfaces.attributes
    side = len(u)

    def mottled(colour: np.ndarray, cells: tuple[int, int], spread: float) -> np.ndarray:
        noise = 1 + spread * rng.standard_normal(cells[::-1], np.float32)
        noise = cv2.resize(noise, (side, side))
        return cv2.merge([noise * float(level) for level in colour])

    columns, rows = skin.points[_CHEEKS].mean(axis=1).round().astype(int).T
    tone = np.median(skin.picture[rows, columns], axis=0) * rng.uniform(0.85, 1)
    photo = cv2.remap(skin.picture, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    albedo = _mix(mottled(tone, (30, 30), 0.03), photo.astype(np.float32), photo_share)

    brightness = min(tone.max() / 200, 1.1)
    palette = rng.uniform(10, 230, (_FIRST_TRIANGLE + 1, 3))
    palette[Material.HARD] *= rng.random() ** 3
    palette[_TEETH] = np.array([215, 205, 185]) * brightness * rng.uniform(0.7, 1)
    solid = np.take(palette.astype(np.float32), surfaces.ids.clip(max=_FIRST_TRIANGLE), axis=0)
    albedo = _mix(albedo, solid, (surfaces.ids < _FIRST_TRIANGLE).astype(np.float32))
    warmth = rng.uniform(0, 1.2)
    hair_colour = np.exp(rng.uniform(2.6, 5.4)) * np.array(
        [1, 1 - 0.25 * warmth, 1 - 0.45 * warmth]
    )
    strands = mottled(hair_colour, (int(rng.integers(40, 150)), int(rng.integers(8, 60))), 0.22)
    albedo = _mix(albedo, strands, hair_share + (surfaces.ids == Material.HAIR))

    on_eye = eyeball > 0.5
    radius = np.hypot(iris_x[on_eye], iris_y[on_eye])[:, None]
    white = (0.45 * tone + 110 * brightness) * rng.uniform(0.65, 1.05)
    iris = _IRISES[rng.integers(len(_IRISES))] * brightness * (radius > rng.uniform(1.5, 3))
    albedo[on_eye] = np.where(radius < rng.uniform(5.5, 6.6), iris, white)
    inside_head = (normal_z > 0) & ~on_eye & (photo_share == 0)
    albedo[inside_head] = np.array([70, 25, 25]) * rng.uniform(0.2, 1.3) * brightness
    return albedo


def _lit(
    rng: np.random.Generator, albedo: np.ndarray, surfaces: _Surfaces, focal: float
) -> np.ndarray:
    depth, solid = surfaces.depth, surfaces.ids < _FIRST_TRIANGLE
    slopes = [cv2.Sobel(depth, -1, x, 1 - x, ksize=1, scale=focal / 2) / depth for x in (1, 0)]
    normal = np.where(solid, np.stack([*slopes, -np.ones_like(depth)]), surfaces.attributes[:3])
    normal /= np.sqrt((normal * normal).sum(axis=0)) + 1e-9
    light = rng.normal((0, -0.4, -0.9), (0.7, 0.4, 0.3))
    facing = np.tensordot((light / np.linalg.norm(light)).astype(np.float32), normal, 1).clip(0)
    direct = rng.uniform(0.15, 0.7)
    shade = (1 - direct) * (0.8 + 0.2 * np.abs(normal[2])) + 1.3 * direct * facing
    # Hollows, such as under the chin and the lids, get less light.
    near = np.minimum(depth, depth.min() + 200)
    shade *= 1 - 0.012 * (near - cv2.blur(near, (15, 15))).clip(0, 25)
    return cv2.convertScaleAbs(albedo.clip(0) * cv2.merge([shade] * 3))
