import cv2
import numpy as np

from kinesic.core.skeleton import ELBOWS, JOINTS, NOSE, SHOULDERS, WRISTS
from kinesic.synth.clothes import redressed

SKIN, SHIRT, WALL, CLOTH = (200, 150, 120), (40, 60, 160), (90, 200, 90), (10, 200, 200)
FACE, HAND, FOREARM, CHEST, CORNER = (40, 80), (142, 40), (112, 40), (90, 80), (5, 5)


def person():
    xy = np.full((len(JOINTS), 2), np.nan)
    xy[NOSE], xy[SHOULDERS] = (80, 40), [(105, 70), (55, 70)]
    xy[ELBOWS], xy[WRISTS] = [(120, 100), (40, 100)], [(120, 135), (40, 135)]
    pixels = np.full((160, 160, 3), WALL, np.uint8)
    cv2.rectangle(pixels, (34, 66), (126, 100), SHIRT, -1)
    cv2.circle(pixels, (80, 40), 16, SKIN, -1)
    for x in (40, 120):
        cv2.line(pixels, (x, 104), (x, 148), SKIN, 10)
    return pixels, 255 - cv2.inRange(pixels, WALL, WALL), xy


def test_clothes_and_sleeves_change_and_hands_keep_the_faces_colour():
    pixels, mask, xy = person()
    cloth = np.full_like(pixels, CLOTH)
    dressed = [redressed(np.random.default_rng(n), pixels, mask, xy, 50, cloth) for n in range(60)]
    face, hand, forearm, chest, corner = (
        np.array(dressed, int)[:, row, column]
        for row, column in (FACE, HAND, FOREARM, CHEST, CORNER)
    )
    assert (corner == WALL).all()
    assert (hand == face).all()
    assert 0.2 < np.mean(face[:, 0] < SKIN[0]) < 0.6
    assert np.mean(chest[:, 1] > 150) > 0.6
    assert 0.2 < np.mean(forearm[:, 2] > forearm[:, 0]) < 0.8
