"""The JSON on the `heartbeat` topic, by which nodes know that their peers are alive."""

import json
import math
from typing import NamedTuple

_MAX_LENGTH = 8192


class Beat(NamedTuple):
    node: str
    instance: str
    age: float  # s since it started; of two rivals, the younger leaves
    phase: str = ""
    # Whom it works with: the controller's plant, or the arming that the watchdog guards.
    partner: str = ""
    note: str = ""  # the controller's folder, or the cause of a stop
    safe: tuple[float, ...] = ()  # the bridge's safe command
    settings: str = ""  # a digest of its robot settings, if it has any
    listeners: int = 0  # how many subscribers the watchdog's commands are sure to reach
    discount: float | None = None  # of the controller's learner, if it learns

    def encode(self) -> str:
        return json.dumps(self._replace(note=self.note[: _MAX_LENGTH // 8])._asdict())

    @classmethod
    def decode(cls, text: str) -> "Beat | None":
        """Return None for anything that is not a heartbeat."""
        try:
            fields = json.loads(text[:_MAX_LENGTH])
            beat = cls(
                **{
                    name: str(fields[name])
                    for name in ("node", "instance", "phase", "partner", "note", "settings")
                },
                listeners=int(fields["listeners"]),
                age=float(fields["age"]),
                safe=tuple(map(float, fields["safe"])),
                discount=None if fields.get("discount") is None else float(fields["discount"]),
            )
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            return None
        return beat if math.isfinite(beat.age + sum(beat.safe)) else None
