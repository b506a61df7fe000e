"""From a recording of a robot being driven to the steps that the bridge would have reported.

| Module | Job |
| --- | --- |
| `bag`, `table` | Each reads its kind of file as a `Recording` |
| `schedule` | When each step begins, and which command it had |
| `sampler` | Picks the few readings that those steps need |
| `steps` | Passes them through the bridge's `Signals` and `Transitions` |
| `findings` | Where the steps are too thin to learn from |
"""
