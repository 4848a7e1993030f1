"""Compiled inner loops that draw into a depth buffer and a material buffer."""

import numpy as np
from numba import njit

SPHERE, CUBE, CYLINDER = 0, 1, 2
"""Solids of radius one; the cylinder stands along y."""
_NEAR_PLANE_MM = 60.0

Lens = tuple[float, float, float, float]
"""fx, fy, cx and cy."""
kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@kernel
def draw_mesh(
    depth: np.ndarray,
    material: np.ndarray,
    lens: Lens,
    vertices: np.ndarray,
    triangles: np.ndarray,
    materials: np.ndarray,
) -> None:
    """Rasterise triangles into the (height, width) buffers. `materials` has one for each vertex."""
    fx, fy, cx, cy = lens
    height, width = depth.shape
    inverse_z = 1 / np.maximum(vertices[:, 2], _NEAR_PLANE_MM)
    us, vs = vertices[:, 0] * inverse_z * fx + cx, vertices[:, 1] * inverse_z * fy + cy
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ua, ub, uc, va, vb, vc = us[a], us[b], us[c], vs[a], vs[b], vs[c]
        left, right = max(int(np.ceil(min(ua, ub, uc))), 0), min(max(ua, ub, uc), width - 1)
        top, bottom = max(int(np.ceil(min(va, vb, vc))), 0), min(max(va, vb, vc), height - 1)
        area = (ub - ua) * (vc - va) - (uc - ua) * (vb - va)
        if left > right or top > bottom or abs(area) < 1e-9:
            continue
        if max(inverse_z[a], inverse_z[b], inverse_z[c]) >= 0.99 / _NEAR_PLANE_MM:
            continue
        for v in range(top, int(bottom) + 1):
            for u in range(left, int(right) + 1):
                wb = ((u - ua) * (vc - va) - (uc - ua) * (v - va)) / area
                wc = ((ub - ua) * (v - va) - (u - ua) * (vb - va)) / area
                if wb >= -1e-6 and wc >= -1e-6 and wb + wc <= 1 + 1e-6:
                    z = 1 / ((1 - wb - wc) * inverse_z[a] + wb * inverse_z[b] + wc * inverse_z[c])
                    if z < depth[v, u]:
                        depth[v, u], material[v, u] = z, materials[a]


@kernel
def draw_solids(
    depth: np.ndarray,
    material: np.ndarray,
    lens: Lens,
    transforms: np.ndarray,
    shapes: np.ndarray,
    materials: np.ndarray,
) -> None:
    """Ray-cast solids into the buffers. `transforms` (solids, 3, 4) place each unit solid."""
    fx, fy, cx, cy = lens
    for index in range(len(transforms)):
        transform, shape = transforms[index], shapes[index]
        left, right, top, bottom = _bounds(transform, lens, depth.shape)
        if left >= right or top >= bottom:
            continue
        m = _inverse(transform)  # The ray is cast in the unit solid's own frame.
        ox, oy, oz = m[0, 3], m[1, 3], m[2, 3]
        for v in range(top, bottom):
            y = (v - cy) / fy
            bx, by, bz = (m[0, 1] * y + m[0, 2], m[1, 1] * y + m[1, 2], m[2, 1] * y + m[2, 2])
            for u in range(left, right):
                x = (u - cx) / fx
                dx, dy, dz = m[0, 0] * x + bx, m[1, 0] * x + by, m[2, 0] * x + bz
                if shape == SPHERE:
                    enters, leaves = _hit_quadric(
                        dx * dx + dy * dy + dz * dz,
                        ox * dx + oy * dy + oz * dz,
                        ox * ox + oy * oy + oz * oz,
                    )
                else:
                    if shape == CYLINDER:
                        enters, leaves = _hit_quadric(
                            dx * dx + dz * dz, ox * dx + oz * dz, ox * ox + oz * oz
                        )
                    else:
                        x_in, x_out = _hit_slab(ox, dx)
                        z_in, z_out = _hit_slab(oz, dz)
                        enters, leaves = max(x_in, z_in), min(x_out, z_out)
                    y_in, y_out = _hit_slab(oy, dy)
                    enters, leaves = max(enters, y_in), min(leaves, y_out)
                if _NEAR_PLANE_MM < enters < leaves and enters < depth[v, u]:
                    depth[v, u], material[v, u] = enters, materials[index]


@kernel
def _hit_quadric(a: float, b: float, c: float) -> tuple[float, float]:
    """Where a ray enters and leaves a unit sphere or cylinder: the roots of at² + 2bt + c = 1."""
    discriminant = b * b - a * (c - 1)
    if discriminant <= 0:
        return 1.0, 0.0
    root = np.sqrt(discriminant)
    return (-b - root) / a, (-b + root) / a


@kernel
def _hit_slab(origin: float, direction: float) -> tuple[float, float]:
    """Where a ray enters and leaves the slab from -1 to 1 along one axis."""
    rate = 1 / (direction if abs(direction) > 1e-12 else 1e-12)
    return -origin * rate - abs(rate), -origin * rate + abs(rate)


@kernel
def _inverse(transform: np.ndarray) -> np.ndarray:
    """Invert a transform (3, 4) whose first three columns are orthogonal."""
    inverse = np.zeros((3, 4))
    for axis in range(3):
        square = transform[0, axis] ** 2 + transform[1, axis] ** 2 + transform[2, axis] ** 2
        for row in range(3):
            inverse[axis, row] = transform[row, axis] / square
            inverse[axis, 3] -= inverse[axis, row] * transform[row, 3]
    return inverse


@kernel
def _bounds(transform: np.ndarray, lens: Lens, shape: tuple[int, int]) -> tuple[int, int, int, int]:
    """Left, right, top and bottom of the pixels that a solid may cover."""
    fx, fy, cx, cy = lens
    left, right, top, bottom, farthest = 1e9, -1e9, 1e9, -1e9, 0.0
    for corner in range(8):
        i, j, k = 2 * (corner & 1) - 1, (corner & 2) - 1, (corner >> 2) * 2 - 1
        x = transform[0, 0] * i + transform[0, 1] * j + transform[0, 2] * k + transform[0, 3]
        y = transform[1, 0] * i + transform[1, 1] * j + transform[1, 2] * k + transform[1, 3]
        z = transform[2, 0] * i + transform[2, 1] * j + transform[2, 2] * k + transform[2, 3]
        farthest = max(farthest, z)
        if z < 1:
            left, right, top, bottom = -1e9, 1e9, -1e9, 1e9
        else:
            u, v = x / z * fx + cx, y / z * fy + cy
            left, right, top, bottom = min(left, u), max(right, u), min(top, v), max(bottom, v)
    if farthest < _NEAR_PLANE_MM:
        return 0, 0, 0, 0
    return (
        int(max(left, 0)),
        int(min(right + 1, shape[1])),
        int(max(top, 0)),
        int(min(bottom + 1, shape[0])),
    )
