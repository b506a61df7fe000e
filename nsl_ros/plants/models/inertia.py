"""Masses that can be simulated, from a model that may leave them out or get them wrong."""

from collections.abc import Mapping

import numpy as np

from nsl_ros.plants.models.model import Joint, Link, Model

_GUESSED_MASS = 0.5  # kg, for each link of a model that gives none
_LEAST_SHARE = 1e-4  # of the whole mass
_LEAST_RADIUS = 0.002  # m, of gyration


def physical_links(model: Model) -> dict[str, Link]:
    """Every link that moves gets some mass, and an inertia that a real body could have."""
    moving = [name for name in model.links if any(j.kind != "fixed" for j in model.chain(name))]
    total = sum(model.links[name].mass for name in moving)
    links = dict(model.links)
    for name in moving:
        link = links[name]
        if not total:  # halfway to the next joints, as a rod's would be
            ends = [joint.origin[:3, 3] for joint in model.joints.values() if joint.parent == name]
            centre = np.mean(ends, axis=0) / 2 if ends else link.centre
            inertia = np.eye(3) * _GUESSED_MASS * max(centre @ centre / 3, 1e-3)
            link = link._replace(mass=_GUESSED_MASS, centre=centre, inertia=inertia)
        mass = max(link.mass, _LEAST_SHARE * total)
        moments, axes = np.linalg.eigh(link.inertia)
        moments = np.maximum(moments, mass * _LEAST_RADIUS**2)
        # No moment can exceed the sum of the other two.
        moments[:2] += max(1.0001 * moments[2] - moments[0] - moments[1], 0.0) / 2
        links[name] = link._replace(mass=mass, inertia=axes @ np.diag(moments) @ axes.T)
    return links


def joint_inertias(model: Model, positions: Mapping[str, float]) -> dict[str, float]:
    """Return what each joint has to accelerate in this pose, with all the others locked."""
    poses = model.poses(positions)
    inertias = {name: joint.armature for name, joint in model.joints.items() if joint.has_axis}

    def felt(joint: Joint, link: Link) -> float:
        if joint.kind == "prismatic":
            return link.mass
        pivot = np.linalg.solve(poses[link.name], poses[joint.child])
        axis = pivot[:3, :3] @ joint.axis
        arm = np.cross(axis, link.centre - pivot[:3, 3])
        return float(axis @ link.inertia @ axis + link.mass * arm @ arm)

    for link in physical_links(model).values():
        for joint in model.chain(link.name):
            if joint.has_axis:
                inertias[joint.name] += felt(joint, link)
    return inertias
