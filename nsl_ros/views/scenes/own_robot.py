"""Any robot that has a model, with its target."""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nsl_ros.plants.models.model import Link, Spot, Visual, from_quaternion, transform
from nsl_ros.plants.models.packages import find_mesh
from nsl_ros.plants.models.urdf import parse_urdf
from nsl_ros.task import Array, Task
from nsl_ros.views import palette, solids
from nsl_ros.views.body import Body
from nsl_ros.views.hulls import Hull, outline
from nsl_ros.views.scenes.scene import CAMERAS, STAGE, Scene
from nsl_ros.views.shapes import (
    Drawing,
    Kind,
    Placing,
    Shape,
    X,
    Y,
    Z,
    label,
    shape,
    sheet,
    turn,
)

_YAW = -0.5  # of the robot on the stage, so that it is seen from the side and a little in front
_FILL = 0.93  # of the stage
_FLOOR = 0.9  # its radius, as a share of the reach
_MOST_PARTS = 48
_SAMPLES = 40
_FLYING_ROOM = 1.0  # m to each side, for a floating body with no target
_STICK, _TARGET_SIZE = 0.05, 0.09  # on the stage
_RESOURCES = (".stl", ".obj", ".dae")  # that RViz reads


class _Part(NamedTuple):
    link: str
    visual: Visual
    hull: Hull | None
    file: Path | None  # for RViz to draw in full

    @property
    def colour(self) -> Array:
        """Lifted, since a black motor would be lost against the background."""
        own = np.array(self.visual.colour or palette.STEEL).clip(0, 1)
        return np.append(0.22 + 0.78 * own[:3], 1)


class OwnRobot(Scene):
    """Lengths are in metres until `placing` takes them to the stage."""

    camera = "model"
    placing: Placing

    def __init__(
        self, task: Task, seen: Array, axes: Sequence[str], body: Body, full_meshes: bool = False
    ) -> None:
        """`full_meshes` names mesh files for RViz to load, where the report draws their hulls."""
        super().__init__(task, seen, axes or _paid_for(task))
        self.joints = {name: (own[0], own[1]) for name, own in body.joints.items()}
        self._body, self._model = body, parse_urdf(body.urdf)
        self.title, links = self._model.name, self._model.links.values()
        parts = [part for link in links for part in self._parts_of(link, full_meshes)]
        self._parts = parts[:_MOST_PARTS]
        # A link that has shapes, but none that can be drawn, is shown as sticks to its joints.
        drawn = {part.link for part in self._parts}
        bare = {link.name for link in links if link.visuals or not drawn} - drawn
        self._sticks = [joint for joint in self._model.joints.values() if joint.parent in bare]
        self._bare = sorted(bare)
        self._extent = self._everywhere()
        self.placing = self._fitted(self._extent)

    def scenery(self) -> Drawing:
        reach = float(np.abs(self._extent[:, :2]).max())
        radius = max(_FLOOR * reach, self._size(0.3))
        floor, circle = _floor_under(self._extent), solids.arc(X, Y)
        ring = _round_below(radius)
        nudge = Z * 0.004 / self.placing.scale
        at = self.placing.rotation.T @ (-ring * X) + floor + 14 * nudge
        drawing = {
            "floor": solids.disc(radius * circle + floor - 2 * nudge, palette.PANEL),
            "ring": shape(Kind.LINE, ring * circle + floor - nudge, palette.GRID, self._size(0.01)),
            "distance": label(f"{ring:g} m", at, self._size(0.075)),
        }
        drawing = {name: own._replace(backdrop=True) for name, own in drawing.items()}
        if self._body.takes_clicks and self._body.room:
            low, high = np.array(self._body.room)
            # It stands upright through the box's middle, and faces the camera if it can.
            across = X if high[0] - low[0] > (high[1] - low[1]) / 4 else Y
            corners = np.array([[side * across - Z, side * across + Z] for side in (-1, 1)])
            plate = (low + high + corners * (high - low)) / 2
            drawing["plate"] = sheet(plate, palette.GOAL * (1, 1, 1, 0.2))
        return self.placing(drawing)

    def moving(self, track: Array) -> Drawing:
        poses, drawing = self._link_poses(track[-1]), {}
        for i, part in enumerate(self._parts):
            drawing[f"part {i}"] = _shape_of(part, poses[part.link] @ part.visual.origin)
        for joint in self._sticks:
            ends = [poses[link][:3, 3] for link in (joint.parent, joint.child)]
            if np.linalg.norm(ends[1] - ends[0]) > self._size(0.01):
                rod = shape(Kind.ROD, ends, palette.STEEL, self._size(_STICK))
                drawing[f"stick {joint.name}"] = rod
        for link in self._bare:
            size = self._size(1.4 * _STICK)
            drawing[f"knot {link}"] = shape(Kind.BALL, poses[link][:3, 3], palette.BODY, size)
        if self._body.target:
            drawing |= self._target(self._metres(track[-1], self._body.target))
        return self.placing(drawing | solids.trail(self._tip_path(track), self._size(0.016)))

    def _target(self, point: Array) -> Drawing:
        """A line down to the floor shows how far away it is."""
        foot = point * (X + Y) + _floor_under(self._extent)
        size = self._size(_TARGET_SIZE)
        plumb = solids.dashes(point, foot, palette.GROUND)._replace(size=self._size(0.01))
        return {"target": shape(Kind.BALL, point, palette.GOAL, size), "plumb": plumb}

    def _tip_path(self, track: Array) -> Array:
        tail = track[max(np.flatnonzero(np.isnan(track[:, 0])), default=-1) + 1 :]
        if self._body.pose:
            return self._metres(tail, self._body.pose[:3])
        positions = {name: self.read(tail, own[0])[0] for name, own in self.joints.items()}
        if not positions:
            return np.empty((0, 3))
        return self._confined(self._model.positions_of(Spot(*self._body.tip), positions))

    def _link_poses(self, pose: Array) -> dict[str, Array]:
        columns, body = self.poses.columns, None
        positions = {name: float(pose[columns[own[0]]]) for name, own in self.joints.items()}
        if names := self._body.pose:
            quaternion = [pose[columns[name]] if name else 0.0 for name in names[3:]]
            body = transform(self._metres(pose, names[:3]), from_quaternion(*quaternion))
        poses = self._model.poses(positions, body)
        for own in poses.values():
            own[:3, 3] = self._confined(own[:3, 3])
        return poses

    def _metres(self, poses: Array, names: Sequence[str]) -> Array:
        """Read a point. A coordinate that no signal gives is 0."""
        values = [self.read(poses, name)[0] if name else 0 * poses[..., 0] for name in names]
        return self._confined(np.stack(values, axis=-1))

    def _confined(self, points: Array) -> Array:
        """Keep a wild reading near the stage."""
        confined: Array = self._extent.mean(axis=0) + np.clip(
            points - self._extent.mean(axis=0), -self._size(3), self._size(3)
        )
        return confined

    def _size(self, on_stage: float) -> float:
        return on_stage / self.placing.scale

    def _parts_of(self, link: Link, full_meshes: bool) -> Iterator[_Part]:
        for visual in link.visuals:
            file = find_mesh(visual.mesh, Path(self._body.path)) if visual.mesh else None
            points = outline(visual, file)
            hull = Hull.around(points) if points is not None and np.ptp(points) else None
            is_loadable = file and file.suffix.lower() in _RESOURCES and all(visual.size)
            if not (full_meshes and is_loadable):
                file = None
            if hull or file:
                yield _Part(link.name, visual, hull, file)

    def _everywhere(self) -> Array:
        """Return points that the robot and its target are likely to reach."""
        model, random = self._model, np.random.default_rng(0)
        room = self._body.room or [[-_FLYING_ROOM] * 3, [_FLYING_ROOM] * 3] * bool(self._body.pose)
        corners = list(itertools.product(*np.transpose(room))) if room else []
        points = [np.array([np.zeros(3), *corners])]
        spans = {variable.name: variable.span for variable in self.task.state}
        ranges = {
            name: spans.get(own[0])
            or np.clip([model.joints[name].low, model.joints[name].high], -np.pi, np.pi)
            for name, own in self.joints.items()
        }
        # With a box of targets to go by, the robot will seldom be far from the middle of its range.
        share = 0.25 if self._body.room else 0.5
        for _ in range(_SAMPLES):
            positions = {
                name: (low + high) / 2 + (high - low) * random.uniform(-share, share)
                for name, (low, high) in ranges.items()
            }
            poses = model.poses(positions)
            points += [pose[None, :3, 3] for pose in poses.values()]
            points += [
                part.hull.at(poses[part.link] @ part.visual.origin, palette.INK).points
                for part in self._parts
                if part.hull
            ]
        return np.vstack(points)

    def _fitted(self, points: Array) -> Placing:
        rotation, view = turn(Z, _YAW), turn(X, CAMERAS[self.camera])
        floor = _FLOOR * np.abs(points[:, :2]).max() * solids.arc(X, Y) + _floor_under(points)
        seen = np.vstack([points, floor]) @ (view @ rotation).T
        low, high = seen.min(axis=0), seen.max(axis=0)
        scale = _FILL * float(np.min(2 * np.array(STAGE) / np.maximum(high - low, 1e-3)[[0, 2]]))
        return Placing(-scale * view.T @ (low + high) / 2, rotation, scale)


def _shape_of(part: _Part, pose: Array) -> Shape:
    if part.file:
        frame = np.vstack([pose[:3, 3], pose[:3, 3] + (pose[:3, :3] * part.visual.size).T])
        return shape(Kind.FILE, frame, part.colour, 1.0)._replace(text=str(part.file.absolute()))
    assert part.hull is not None
    return part.hull.at(pose, part.colour)


def _floor_under(points: Array) -> Array:
    return np.array([0, 0, min(points[:, 2].min(), 0)])


def _paid_for(task: Task) -> list[str]:
    """Return the first two state variables in the reward, over which the values vary most."""
    words = dict.fromkeys(re.findall(r"\w+", task.formulas.get("reward", "")))
    return [word for word in words if word in task.state_names][:2]


def _round_below(length: float) -> float:
    power = 10.0 ** np.floor(np.log10(length))
    return float(power * (length // power))
