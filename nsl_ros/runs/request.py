"""The one loader: defaults, then files, then what a folder remembers, then options."""

import dataclasses
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from nsl_ros.errors import NslError, shown
from nsl_ros.formula import BadFormula
from nsl_ros.learning.sarsa.settings import PAPER_PLANTS
from nsl_ros.paths import user_path
from nsl_ros.plants.gym_plant import PREFIX as GYM
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.settings import ROBOT
from nsl_ros.runs.baseline_reset import with_baseline_reset
from nsl_ros.runs.checkpoint import Checkpoint
from nsl_ros.runs.folder import SETTINGS, refuse_occupied
from nsl_ros.runs.upgrades import with_joint_order, with_sarsa_method
from nsl_ros.settings import parameter_file, schema
from nsl_ros.settings.declared import STOPPING_RULES, Settings
from nsl_ros.settings.schema import Values
from nsl_ros.settings.spelling import ordinary, spell_out, with_saved_path

DEFAULT_NAMESPACE = "/nsl"
_GYM_STEPS = 5000
_NAMESPACE = re.compile(r"/|(/[A-Za-z_]\w{0,63}){1,8}", re.ASCII)
_HIDDEN_LINE = re.compile(r"#.*\n\s*\S")
# A policy is only itself with the learner's settings that it was made with.
_NETWORK = ("sarsa.centres", "sarsa.width", "sarsa.replay", "sarsa.fit_inputs")
_INHERITED = ("learner", "repeat", *_NETWORK, "bounds.", "baseline.")
_INHERITED_IF_FROZEN = ("discount", "planner.")


@dataclasses.dataclass(frozen=True)
class Request:
    """What the user asked for, and the settings that follow from it."""

    settings: Settings
    namespace: str
    files: tuple[Path, ...]
    options: Values
    file_values: Values
    resumed: Checkpoint | None = None
    source: Checkpoint | None = None  # of `--from`

    @property
    def name(self) -> str:
        """A short name for the task."""
        return self.files[-1].stem if self.files else self.settings.plant


def parse_assignments(assignments: Iterable[str]) -> dict[str, object]:
    """Read the NAME=VALUE of `--set`. Text needs no quotes; a list goes in brackets."""
    options: dict[str, object] = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        name = name.removesuffix(":").strip()
        if not equals:
            raise NslError(f"--set needs NAME=VALUE, not {shown(assignment)}")
        entry = schema.find(name)
        options[name] = text
        if text.lstrip().startswith(("[", '"', "'") if entry.is_list else ('"', "'")):
            try:
                options[name] = parameter_file.parse(text)
            except NslError as error:
                raise NslError(f"{name}: {error}") from None
    return options


def checked_namespace(text: str) -> str:
    namespace = "/" + text.strip("/")
    if not _NAMESPACE.fullmatch(namespace):
        raise NslError(
            f"the namespace {shown(text)} must be names of letters, digits and _, joined by /"
        )
    return namespace


def resolve(
    tasks: Sequence[str],
    options: Mapping[str, object],
    namespace: str = DEFAULT_NAMESPACE,
    owns_folder: bool = True,
) -> Request:
    """Resolve shipped names, paths and Gymnasium ids, and options by their dotted names.

    Without `owns_folder`, as for a node other than the controller, no folder is looked at.
    """
    namespace = checked_namespace(namespace)
    given = schema.check(options)
    names = [*tasks, *given.pop("include", ())]
    if gyms := [name for name in names if name.startswith(GYM)]:
        given = {"plant": gyms[-1], **given}
    files = tuple(parameter_file.locate(name) for name in names if not name.startswith(GYM))
    file_values, origins = parameter_file.read_files(list(files), namespace)
    _refuse_hidden_lines(file_values, origins)
    file_values, given = spell_out(file_values, origins, given)
    values = _overlay(file_values, ordinary(given))
    resumed = source = None
    out = user_path(values.get("out", ""))
    if owns_folder and values.get("resume"):
        if not values.get("out"):
            raise NslError("--resume needs --out, the folder of the run to go on with")
        if not out.is_dir():
            raise NslError(f"there is no folder {out}; to start a new run, leave out --resume")
        # A folder with nothing in it is a run that was killed before its first save.
        if not names or any(out.glob("[!.]*")):
            resumed = Checkpoint.load(out)
            values = _resume(resumed, out, namespace, file_values, ordinary(given))
            file_values = {**resumed.file_values, **file_values}
    elif owns_folder and values.get("out"):
        refuse_occupied(out)
    if owns_folder and not resumed:
        if values.get("from"):
            source = Checkpoint.load(user_path(values["from"]))
            values = {
                **values,
                **_inherit(source, values.get("frozen", False)),
                **_edits(source, file_values, _INHERITED),
                **ordinary(given),
            }
        elif values.get("frozen"):
            raise NslError("--frozen needs --from, the folder of a run that has learned")
    settings = schema.build({**_defaults(values), **values})
    if owns_folder and not settings.robot.episodic and not settings.frozen:
        raise NslError("episodic: false is for deploying a policy, so it needs --frozen")
    for name, value in values.items() if settings.plant else ():
        entry = schema.find(name)
        is_robots = entry.rule.nodes == ROBOT or name.startswith("mock.")
        if is_robots and name != "episode_steps" and value != entry.default:
            raise NslError(f"{name} describes a robot, and does nothing to {settings.plant}")
    if settings.robot.mock.arm and not settings.robot.mock.enabled:
        raise NslError("--arm is for --mock only: arm a real robot with `nsl arm`")
    _check_formulas(settings, {name: path for name, path in origins.items() if name not in given})
    settings = with_baseline_reset(settings)
    return Request(settings, namespace, files, given, file_values, resumed, source)


def _refuse_hidden_lines(file_values: Values, origins: Mapping[str, Path]) -> None:
    """The parser lets an escaped line break pass, so that a run's settings.yaml always resumes."""
    for name, value in file_values.items():
        texts = map(str, value if isinstance(value, tuple) else [value])
        if any(map(_HIDDEN_LINE.search, texts)):
            raise NslError(f"{origins[name]}: {name}: {parameter_file.HIDING_COMMENT}")


def _check_formulas(settings: Settings, origins: Mapping[str, Path]) -> None:
    """Refuse a bad formula here, where its file is still known."""
    try:
        Meaning(settings.robot)
    except BadFormula as error:
        origin = origins.get(error.setting)
        raise NslError(f"{origin}: {error}" if origin else str(error)) from None
    except NslError:
        pass  # not a whole robot, which only the nodes that need one refuse


def _defaults(values: Values) -> Values:
    """The defaults that depend on the task."""
    plant = values.get("plant", "")
    is_robot = any(name.startswith("signals.") for name in values)
    defaults: Values = {}
    if plant not in PAPER_PLANTS and (plant or is_robot):
        defaults["learner"] = "planner"
    if plant.startswith(GYM) and not any(rule in values for rule in STOPPING_RULES):
        defaults["steps"] = _GYM_STEPS
    return defaults


def _overlay(values: Values, options: Values) -> Values:
    """Lay options over values. A budget, or deploying, replaces every earlier stopping rule."""
    if "episodes" in options or "steps" in options or options.get("episodic") is False:
        values = {name: value for name, value in values.items() if name not in STOPPING_RULES}
    return {**values, **options}


def _inherit(source: Checkpoint, frozen: bool) -> Values:
    kept = _INHERITED + (_INHERITED_IF_FROZEN if frozen else ())
    values = with_sarsa_method(source.task, source.values)
    return {name: value for name, value in values.items() if name.startswith(kept)}


def _edits(saved: Checkpoint, file_values: Values, prefixes: tuple[str, ...] = ("",)) -> Values:
    """Return what the files say that they did not say then. An option may have overridden it."""
    return {
        name: value
        for name, value in file_values.items()
        if name.startswith(prefixes) and saved.file_values.get(name) != value
    }


def _resume(
    saved: Checkpoint, folder: Path, namespace: str, file_values: Values, options: Values
) -> Values:
    """Take what is not given from the folder, and apply or refuse every change."""
    edited = saved.values
    if (folder / SETTINGS).exists():
        deleted = {name: schema.find(name).default for name in saved.values}
        edited = {**deleted, **parameter_file.read_files([folder / SETTINGS], namespace)[0]}
    changes = {
        **{name: value for name, value in edited.items() if saved.values.get(name) != value},
        **_edits(saved, file_values),
    }
    for name in saved.file_values.keys() - file_values.keys() if file_values else ():
        if saved.values.get(name) == saved.file_values[name]:
            changes[name] = schema.find(name).default
    values = with_saved_path(_overlay({**saved.values, **changes}, options), saved.values)
    for name, value in sorted(values.items(), key=lambda item: item[0] != "plant"):
        before = saved.values.get(name)
        if value != before and not schema.find(name).rule.resumable:
            raise NslError(
                f"{name} was {shown(before)} in {folder} and cannot become {shown(value)} "
                "with --resume; start a new run with --from"
            )
    return with_joint_order(saved.task, {k: v for k, v in values.items() if v is not None})
