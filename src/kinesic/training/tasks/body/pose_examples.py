"""Training crops for the pose network, with the covers and cut-offs that hide joints."""

import copy

import cv2
import numpy as np

from kinesic.body.crop import BodyCrop
from kinesic.body.video_input import Foreground, VideoInput
from kinesic.core.errors import KinesicError
from kinesic.core.skeleton import ELBOWS, JOINTS, NOSE, OTHER_SIDE, WRISTS, neck_of
from kinesic.core.warp import inside, sample, transform_points
from kinesic.io.pictures import read_picture
from kinesic.synth import photo
from kinesic.synth.clothes import redressed
from kinesic.synth.forearms import HandPull
from kinesic.training.engine.task import Example
from kinesic.training.tasks.body.backgrounds import Backgrounds
from kinesic.training.tasks.body.negatives import BodyNegatives
from kinesic.training.tasks.body.people_pool import Person

MASK_STRIDE = 2
_NEGATIVE_SHARE = 0.14
UNSURE_MARGIN = 0.04
"""This close to a cover's edge, in shoulder widths, a joint counts as neither seen nor hidden."""


class BodyExamples:
    def __init__(self, backgrounds: Backgrounds, crop: BodyCrop, video: VideoInput) -> None:
        self.backgrounds, self.pool = backgrounds, backgrounds.pool
        self.crop, self.video = crop, video
        self.foreground = Foreground() if video.foreground else None
        self.negatives = BodyNegatives(backgrounds, crop)

    def checking(self, rng: np.random.Generator) -> Example:
        """A held-out person, cropped about as the tracker would."""
        person = self.pool.draw(rng, held_out=True)
        view = self.crop.view(nudged(rng, person.box, 0.04, 0.04))
        frames, means = self._pictures(person)
        crops = [sample(picture, view, self.crop.size) for picture in frames + means]
        return self._finished(self._labels(person, view, flip=False), crops, bool(means))

    def training(self, rng: np.random.Generator) -> Example:
        if rng.random() < _NEGATIVE_SHARE:
            return self._nobody(rng)
        person = self.pool.draw(rng)
        frames, means = self._pictures(person)
        others = frames[1:] + means
        # A mask fits only its own frame.
        may_cut_out = not means and not (others and person.picture.neighbours)
        # Copies of the generator give every frame the same changes.
        crops = [self._changed(copy.deepcopy(rng), person, p, may_cut_out)[1] for p in others]
        example, crop = self._changed(rng, person, frames[0], may_cut_out)
        return self._finished(example, [crop, *crops], bool(means))

    def _pictures(self, person: Person) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The frame and its neighbours, and the mean if there is one. A still is repeated."""
        own, files = self.pool.pixels(person)[0], person.picture.neighbours
        if files and (missing := set(self.video.offsets) - set(files)):
            raise KinesicError(f"{person.picture.source} has no neighbour {min(missing)} frames on")
        others = [read_picture(files[later]) if files else own for later in self.video.offsets]
        mean = None if self.video.mean == "none" else self.pool.mean_of(person)
        return [own, *others], [] if mean is None else [mean]

    def _finished(self, example: Example, crops: list[np.ndarray], has_mean: bool) -> Example:
        pixels = self.video.stacked(crops[: self.video.frames], crops[-1] if has_mean else None)
        if self.foreground:
            pixels = self.foreground(crops[0], pixels)
        zoom = 1 / MASK_STRIDE
        mask = cv2.resize(example["mask"], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        return example | {"pixels": pixels, "mask": mask}

    def _changed(
        self, rng: np.random.Generator, person: Person, picture: np.ndarray, may_cut_out: bool
    ) -> tuple[Example, np.ndarray]:
        loose = rng.random() < 0.25
        box = nudged(rng, person.box, *((0.25, 0.22) if loose else (0.1, 0.11)))
        flip = bool(rng.random() < 0.5)
        view = self.crop.view(box, rng.normal(0, 0.3 if rng.random() < 0.15 else 0.1), flip)
        view = view @ _stretch(rng, self.crop.pixels)
        example = self._labels(person, view, flip)
        pixels, in_frame = self._staged(rng, person, picture, view, example, may_cut_out)
        if rng.random() < 0.45:
            pixels = _pull_hands(rng, pixels, in_frame, example)
        _blur_a_hand(rng, pixels, example)
        if rng.random() < 0.17:
            self._add_table(rng, pixels, example)
        if rng.random() < 0.15:
            self._add_patch(rng, pixels, example)
        pixels = photo.degraded(rng, photo.recoloured(rng, pixels))
        if rng.random() < 0.27:
            _cut_off(rng, in_frame, example)
        example["mask"] &= in_frame
        return example, cv2.copyTo(pixels, in_frame)

    def _labels(self, person: Person, view: np.ndarray, flip: bool) -> Example:
        """`seen` is 1, 0, or NaN where unknown. `width` is the shoulder width in crop pixels."""
        order = OTHER_SIDE if flip else list(range(len(JOINTS)))
        source_xy = person.xy[order]
        xy = transform_points(np.linalg.inv(view), source_xy)
        seen = inside(xy, self.crop.size) & ~person.picture.hidden[person.index][order]
        picture, mask = self.pool.pixels(person)
        seen &= inside(source_xy, picture.shape[1::-1])
        size = self.crop.size
        unlabelled = 0 if self.pool.sources[person.source].unlabelled_is_hidden else np.nan
        return {
            "xy": xy.astype(np.float32),
            "seen": np.where(np.isnan(xy[:, 0]), unlabelled, seen).astype(np.float32),
            "width": np.array(person.box[2] / np.hypot(*view[:2, 0]), np.float32),
            "source": np.array(person.source),
            "mask": np.zeros(size, np.uint8) if mask is None else sample(mask, view, size),
            "masked": np.array(mask is not None),
        }

    def _staged(
        self,
        rng: np.random.Generator,
        person: Person,
        picture: np.ndarray,
        view: np.ndarray,
        example: Example,
        may_cut_out: bool,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The crop, perhaps before a new background, and a mask of what lies in the frame."""
        size = self.crop.size
        pixels = sample(picture, view, size)
        in_frame = np.zeros(size, np.uint8)
        height, width = picture.shape[:2]
        corners = np.array([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5
        outline = np.round(transform_points(np.linalg.inv(view), corners)).astype(np.int32)
        cv2.fillConvexPoly(in_frame, outline, (255,))
        source, masked = self.pool.sources[person.source], may_cut_out and example["masked"]
        if masked and rng.random() < source.new_clothes:
            xy, shoulders = example["xy"], float(example["width"])
            pixels = redressed(rng, pixels, example["mask"], xy, shoulders, self._cloth(rng))
        if masked and rng.random() < source.new_background:
            behind = self.backgrounds.clutter if rng.random() < 0.5 else self.backgrounds.scenery
            pixels = photo.blended(pixels, behind(rng, size), example["mask"])
            if rng.random() < 0.6:
                in_frame[: max(outline[2:, 1].min(), 0)] = 255
        return pixels, in_frame

    def _nobody(self, rng: np.random.Generator) -> Example:
        example = {
            "xy": np.full((len(JOINTS), 2), np.nan, np.float32),
            "seen": np.full(len(JOINTS), np.nan, np.float32),
            "width": np.array(np.nan, np.float32),
            "source": np.array(0),
            "mask": np.zeros(self.crop.size, np.uint8),
            "masked": np.array(False),
        }
        crop = self.negatives.draw(rng)
        has_mean = self.video.mean != "none" and rng.random() < 0.5
        return self._finished(example, [crop] * self.video.frames, has_mean)

    def _surface(self, rng: np.random.Generator) -> np.ndarray:
        """Something to cover a person with: plain, nearly plain or busy."""
        plain = rng.uniform(0, 255) * np.exp(rng.normal(0, 0.25, 3))
        texture = rng.choice([0.0, 0.25, 1.0])
        mix = np.column_stack([np.eye(3) * texture, plain * (1 - texture)])
        return cv2.transform(self.backgrounds.scenery(rng, self.crop.size), mix)

    def _cloth(self, rng: np.random.Generator) -> np.ndarray:
        """Signers mostly wear something dark and plain."""
        if rng.random() < 0.45:
            return self._surface(rng)
        colour = 200 * rng.random() ** 2 * np.exp(rng.normal(0, 0.35, 3))
        return cv2.add(np.zeros((*self.crop.size, 3), np.uint8), np.append(colour, 0))

    def _add_table(self, rng: np.random.Generator, pixels: np.ndarray, example: Example) -> None:
        xy, width, side = example["xy"], float(example["width"]), self.crop.pixels
        neck = neck_of(xy)
        top = _covering_height(rng, example)
        left, right = -side, 2.0 * side
        if rng.random() < 0.3:
            left, right = neck[0] + width * rng.uniform(0.2, 1.6, 2) * (-1, 1)
        slope = rng.normal(0, 0.03) * (right - left) / 2
        outline = [[left, top - slope], [right, top + slope], [right, 3 * side], [left, 3 * side]]
        self._cover(rng, pixels, example, np.array(outline))

    def _add_patch(self, rng: np.random.Generator, pixels: np.ndarray, example: Example) -> None:
        xy, width = example["xy"], float(example["width"])
        centre = xy[rng.choice(WRISTS + ELBOWS)] + rng.normal(0, 0.25 * width, 2)
        if rng.random() < 0.5 or np.isnan(centre).any():
            centre = rng.uniform(0, self.crop.pixels, 2)
        half = width * rng.uniform(0.12, 0.55, 2)
        outline = centre + half * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
        self._cover(rng, pixels, example, outline)

    def _cover(
        self, rng: np.random.Generator, pixels: np.ndarray, example: Example, outline: np.ndarray
    ) -> None:
        corners = np.round(outline).astype(np.int32)
        mask = np.zeros(self.crop.size, np.uint8)
        cv2.fillConvexPoly(mask, corners, (255,))
        cv2.copyTo(self._surface(rng), mask, pixels)
        example["mask"] &= ~mask
        points = np.nan_to_num(example["xy"]).tolist()
        _hide(example, np.array([cv2.pointPolygonTest(corners, p, True) for p in points]))


def nudged(rng: np.random.Generator, box: np.ndarray, shift: float, zoom: float) -> np.ndarray:
    noise = rng.normal(0, 1, 3).clip(-2.3, 2.3)
    return np.array([*(box[:2] + shift * box[2] * noise[:2]), box[2] * np.exp(zoom * noise[2])])


def _stretch(rng: np.random.Generator, side: int) -> np.ndarray:
    """Makes a person slimmer or stockier, and leans them."""
    taller, lean = np.exp(rng.normal(0, 0.08)), rng.normal(0, 0.05)
    middle = (side - 1) / 2
    return np.array([[1, lean, -lean * middle], [0, taller, (1 - taller) * middle], [0, 0, 1]])


def _covering_height(rng: np.random.Generator, example: Example) -> float:
    """Where a table or the frame ends: most often near a wrist, where it is hardest to tell."""
    xy, width = example["xy"], float(example["width"])
    neck, wrist = neck_of(xy)[1], xy[rng.choice(WRISTS), 1]
    if rng.random() < 0.7 and wrist > neck + 0.5 * width:
        return wrist - width * rng.triangular(-0.3, 0, 0.5)
    return neck + width * rng.uniform(0.25, 1.7)


def _hide(example: Example, depth: np.ndarray) -> None:
    """`depth` says how far inside a cover each joint lies, in pixels."""
    seen, margin = example["seen"], UNSURE_MARGIN * example["width"]
    seen[(depth > -margin) & (seen == 1)] = np.nan
    seen[(depth > 0) & ~np.isnan(example["xy"][:, 0])] = 0


def _cut_off(rng: np.random.Generator, in_frame: np.ndarray, example: Example) -> None:
    """Bring the frame's edges in, as far as a close-up of the face."""
    xy, width = example["xy"], float(example["width"])
    neck = neck_of(xy)
    head = xy[NOSE] if np.isfinite(xy[NOSE, 0]) else neck
    close_up = rng.random() < 0.2
    reach = rng.uniform(0.35, 1.2 if close_up else 1.6, 4)
    if not close_up:
        reach[rng.random(4) < (0.7, 0.8, 0.7, 0.25)] = 9
        reach[3] = 9 if reach[3] == 9 else (_covering_height(rng, example) - head[1]) / width
    left, top = (head - width * reach[:2]).clip(0).astype(int)
    right, bottom = (head + width * reach[2:]).clip(0).astype(int)
    in_frame[:top], in_frame[bottom:], in_frame[:, :left], in_frame[:, right:] = 0, 0, 0, 0
    _hide(example, np.maximum((left, top) - xy - 0.5, xy + 0.5 - (right, bottom)).max(axis=1))


def _pull_hands(
    rng: np.random.Generator, pixels: np.ndarray, in_frame: np.ndarray, example: Example
) -> np.ndarray:
    xy, seen = example["xy"], example["seen"]
    pull = HandPull.random(rng, np.where(seen[:, None] == 1, xy, np.nan), float(example["width"]))
    xy[:] = pull.of_points(xy)
    shown = np.flatnonzero(seen == 1)
    columns, rows = xy[shown].round().clip(0, len(pixels) - 1).astype(int).T
    seen[shown] = inside(xy[shown], pixels.shape[1::-1]) & (in_frame[rows, columns] > 0)
    pixels, example["mask"] = pull.of_pictures(pixels, example["mask"])
    return pixels


def _blur_a_hand(rng: np.random.Generator, pixels: np.ndarray, example: Example) -> None:
    wrist = example["xy"][rng.choice(WRISTS)]
    if rng.random() < 0.2 and inside(wrist, pixels.shape[1::-1]):
        x, y = wrist.astype(int)
        reach = int(0.45 * example["width"]) + 2
        patch = pixels[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
        patch[:] = photo.streaked(rng, patch, int(rng.choice([5, 7, 9, 11])))
