"""Compiled inner loops for smoothly shaded meshes that cast shadows on themselves."""

import numpy as np

from kinesic.synth.raster import kernel

_SHADOW_PIXELS, _SHADOW_MM_A_PIXEL = 100, 2.5


@kernel
def vertex_normals(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    normals = np.zeros_like(vertices)
    for a, b, c in triangles:
        for axis in range(3):
            i, j = (axis + 1) % 3, (axis + 2) % 3
            part = (vertices[b, i] - vertices[a, i]) * (vertices[c, j] - vertices[a, j])
            part -= (vertices[b, j] - vertices[a, j]) * (vertices[c, i] - vertices[a, i])
            normals[a, axis] += part
            normals[b, axis] += part
            normals[c, axis] += part
    for normal in normals:
        normal /= np.sqrt(normal[0] ** 2 + normal[1] ** 2 + normal[2] ** 2) + 1e-12
    return normals


@kernel
def draw_shaded(
    depth: np.ndarray,
    picture: np.ndarray,
    placed: np.ndarray,
    triangles: np.ndarray,
    colours: np.ndarray,
) -> None:
    """Blend the vertices' colours over triangles. `placed` has their pixels and depths."""
    height, width = depth.shape
    for a, b, c in triangles:
        ua, ub, uc = placed[a, 0], placed[b, 0], placed[c, 0]
        va, vb, vc = placed[a, 1], placed[b, 1], placed[c, 1]
        area = (ub - ua) * (vc - va) - (uc - ua) * (vb - va)
        if abs(area) < 1e-9:
            continue
        left, right = max(np.ceil(min(ua, ub, uc)), 0), min(np.floor(max(ua, ub, uc)), width - 1)
        top, bottom = max(np.ceil(min(va, vb, vc)), 0), min(np.floor(max(va, vb, vc)), height - 1)
        for v in range(int(top), int(bottom) + 1):
            for u in range(int(left), int(right) + 1):
                wb = ((u - ua) * (vc - va) - (uc - ua) * (v - va)) / area
                wc = ((ub - ua) * (v - va) - (u - ua) * (vb - va)) / area
                wa = 1 - wb - wc
                z = wa * placed[a, 2] + wb * placed[b, 2] + wc * placed[c, 2]
                if min(wa, wb, wc) >= -1e-6 and z < depth[v, u]:
                    depth[v, u] = z
                    for k in range(colours.shape[1]):
                        blend = wa * colours[a, k] + wb * colours[b, k] + wc * colours[c, k]
                        picture[v, u, k] = blend + 0.5


@kernel
def share_lit(seen_from_light: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """How much of a light along z reaches each vertex. Those far from the origin are all lit."""
    placed = seen_from_light / _SHADOW_MM_A_PIXEL + _SHADOW_PIXELS / 2
    depth = np.full((_SHADOW_PIXELS, _SHADOW_PIXELS), 1e9, np.float32)
    draw_shaded(depth, np.empty((0, 0, 0), np.uint8), placed, triangles, np.empty((0, 0)))
    lit = np.ones(len(placed))
    for index in range(len(placed)):
        u, v = int(placed[index, 0] + 0.5), int(placed[index, 1] + 0.5)
        if min(u, v) > 0 and max(u, v) < _SHADOW_PIXELS - 1:
            for row in range(v - 1, v + 2):
                for column in range(u - 1, u + 2):
                    lit[index] -= (depth[row, column] < placed[index, 2] - 2.5) / 9
    return lit
