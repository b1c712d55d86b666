"""Labelled scenes whose concepts need time or orientation. docs/generated-data.md states the rules.

A negative is a positive with only the decisive part changed, so that any single frame, or the scene without its
orientations, looks the same in both classes.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from smrf_cli.data.generators.scenes import DECIMALS, GREEN, RED

FRAMES = 9
MIDDLE = FRAMES // 2
Random = np.random.Generator


class Story(NamedTuple):
    """A state is (objects, frames, columns). Object 0 is planted red, and object 1 green."""

    columns: list[str]
    draw: Callable[[int, bool, Random], np.ndarray]  # a state, given the number of objects and the label
    holds: Callable[[np.ndarray, np.ndarray], bool]  # of a red object's state and a green one's


def _unit(random: Random) -> np.ndarray:
    angle = random.uniform(0, 2 * np.pi)
    return np.array([np.cos(angle), np.sin(angle)])


def _draw_encounter(count: int, label: bool, random: Random) -> np.ndarray:
    """Objects meet in pairs: one walks up, and then one walks off. Negatives differ only in who does which.

    Meeting places are spread widely, or a frame would give the walker away by its distance from the middle.
    """
    before, after = (np.clip(sign * (np.arange(FRAMES) - MIDDLE) / MIDDLE, 0, 1)[:, None] for sign in (-1, 1))
    state = np.repeat(random.normal(0, 0.8, (count // 2 + 1, 1, 2)), 2, axis=0).repeat(FRAMES, axis=1)
    for first in range(0, count, 2):
        offset = _unit(random)
        walkers = random.integers(2, size=2)
        if first == 0:
            walkers = np.array((0, 1) if label else [(1, 0), (0, 0), (1, 1)][random.choice(3, p=[0.6, 0.2, 0.2])])
        state[first + 1] += random.uniform(0.02, 0.08) * offset
        for walker, when in zip(walkers, (before, after), strict=True):
            away = (2 * walker - 1) * offset + 0.7 * _unit(random)
            state[first + walker] += random.uniform(0.25, 0.45) * away / np.linalg.norm(away) * when
    return state[:count]


def _flees(red: np.ndarray, green: np.ndarray) -> bool:
    distances = np.linalg.norm(red - green, axis=1)
    met = distances.argmin()
    came, left = np.linalg.norm(red[0] - green[met]), np.linalg.norm(green[-1] - red[met])
    return bool(distances[met] <= 0.1 and min(came, left) >= distances[met] + 0.15)


def _draw_turns(count: int, label: bool, random: Random) -> np.ndarray:
    """Each object jumps once, to anywhere."""
    jumps = random.integers(1, FRAMES, count)
    jumps[:2] = np.sort(random.choice(np.arange(1, FRAMES), 2, replace=False))[:: 1 if label else -1]
    starts, ends = random.random((2, count, 1, 2))
    return np.where((np.arange(FRAMES) >= jumps[:, None])[:, :, None], ends, starts)


def _moves_first(red: np.ndarray, green: np.ndarray) -> bool:
    return bool((red != red[0]).any(axis=1).argmax() < (green != green[0]).any(axis=1).argmax())


def _draw_gaze(count: int, label: bool, random: Random) -> np.ndarray:
    state = random.random((count, 1, 3)) * [1, 1, 360]
    offset = random.uniform(0.15, 0.45) * _unit(random)
    state[1, 0, :2] = state[0, 0, :2] + offset
    if label:
        state[0, 0, 2] = (np.degrees(np.arctan2(offset[1], offset[0])) + random.normal(0, 10)) % 360
    return state


def _faces(red: np.ndarray, green: np.ndarray) -> bool:
    x, y = green[0, :2] - red[0, :2]
    off_course = (np.degrees(np.arctan2(y, x)) - red[0, 2] + 180) % 360 - 180
    return bool(0.15 <= np.hypot(x, y) <= 0.45 and abs(off_course) <= 20)


def _draw_orientations(count: int, label: bool, random: Random) -> np.ndarray:
    from scipy.spatial.transform import Rotation  # slow to import

    quaternions = random.normal(size=(count, 4))
    if label:
        turned = Rotation.from_quat(quaternions[0]) * Rotation.from_rotvec(random.normal(0, 10, 3), degrees=True)
        quaternions[1] = random.choice([-1, 1]) * turned.as_quat()
    quaternions /= np.linalg.norm(quaternions, axis=1, keepdims=True)
    return np.hstack([random.random((count, 3)), quaternions])[:, None]


def _aligned(red: np.ndarray, green: np.ndarray) -> bool:
    return bool(abs(red[0, 3:] @ green[0, 3:]) >= np.cos(np.radians(25) / 2))


_PLANE = ["position_x", "position_y"]
STORIES = {
    "red_approaches_green_flees": Story(_PLANE, _draw_encounter, _flees),
    "red_moves_before_green": Story(_PLANE, _draw_turns, _moves_first),
    "red_faces_green": Story([*_PLANE, "heading"], _draw_gaze, _faces),
    "red_aligned_with_green": Story(
        [*_PLANE, "position_z", *(f"orientation_{axis}" for axis in "xyzw")], _draw_orientations, _aligned
    ),
}


def generate_story(story: Story, distractors: int, positives: int, negatives: int, seed: int) -> pd.DataFrame:
    """One row per object and frame, with graphs and their objects in random order."""
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(positives + negatives) < positives)
    scenes = np.array([random.permutation(_draw_scene(story, distractors + 2, label, random)) for label in labels])
    graph, member, frame = np.indices(scenes.shape[:3]).reshape(3, -1)
    rows = pd.DataFrame({"graph": np.char.add("g", graph.astype(str)), "label": labels[graph].astype(int)})
    if scenes.shape[2] > 1:
        rows = rows.assign(object=np.char.add("o", member.astype(str)), time=frame)
    rows[[*story.columns, "color_r", "color_g", "color_b"]] = scenes.reshape(len(rows), -1)
    return rows


def _draw_scene(story: Story, count: int, label: bool, random: Random) -> np.ndarray:
    while True:
        state = story.draw(count, label, random).round(DECIMALS)
        if story.holds(state[0], state[1]) == label:
            break
    colors = np.vstack([RED.draw(random), GREEN.draw(random), random.random((count - 2, 3))]).round(DECIMALS)
    while not label:
        reds, greens = (np.flatnonzero(region.contains(colors)) for region in (RED, GREEN))
        offenders = [max(red, green) for red in reds for green in greens if story.holds(state[red], state[green])]
        if not offenders:
            break
        colors[offenders] = random.random((len(offenders), 3)).round(DECIMALS)
    if not (RED.contains(colors[0]) and GREEN.contains(colors[1])):  # rounding pushed one out
        return _draw_scene(story, count, label, random)
    return np.concatenate([state, np.repeat(colors[:, None], state.shape[1], axis=1)], axis=2)
