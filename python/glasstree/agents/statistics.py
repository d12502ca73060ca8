"""Finds the VecNormalize statistics that an agent was trained with, and no other agent's.

An agent keeps the last observation that it saw, as `_last_obs`. Statistics that were saved at the
same moment keep it too, as it was before normalising. What the agent keeps as
`_last_original_obs` depends on its algorithm:

                 under VecNormalize               otherwise
    on-policy    the first observation, raw       None
    off-policy   the last observation, raw        the observation before the last
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from glasstree.agents import files, zoo
from glasstree.agents.files import Saved
from glasstree.errors import InputError

# These are in standard deviations. Statistics drift while training goes on, so those of an earlier
# or later moment of the same run are only near.
SAME = 1e-3
NEAR = 0.5
FAR = 5


class Choice(NamedTuple):
    path: Path | None = None
    statistics: Any = None  # a VecNormalize
    note: str = ""


def is_off_policy(saved: Saved) -> bool:
    return "buffer_size" in saved


def _parts(observations: Any) -> dict[Any, Any]:
    return dict(observations) if isinstance(observations, dict) else {None: observations}


def _distance(first: Any, second: Any) -> float:
    """Compares two batches. It is infinite if they cannot be compared.

    `second` may be a stack of frames, of which the last one counts. Pictures are left out, since
    they may be transposed and are not normalised.
    """
    try:
        seconds = _parts(second)
        return max(
            float(abs(part - seconds[key][..., -part.shape[-1] :]).max())
            for key, part in _parts(first).items()
            if part.dtype != np.uint8
        )
    except (AttributeError, KeyError, TypeError, ValueError):
        return np.inf


def _miss(statistics: Any, raw: Any, saved: Saved) -> float:
    """How far `raw` is from the agent's last observation, once it is normalised."""
    if not isinstance(raw, dict | np.ndarray):
        return np.inf
    try:
        return _distance(statistics.normalize_obs(raw), saved.get("_last_obs"))
    except (AssertionError, IndexError, KeyError, ValueError):
        return np.inf


def _is_confirmed(statistics: Any, saved: Saved) -> bool:
    raws = getattr(statistics, "old_obs", None), saved.get("_last_original_obs")
    return any(_miss(statistics, raw, saved) < SAME for raw in raws)


def _is_plausible(statistics: Any, saved: Saved, *, is_its_own: bool) -> bool:
    raw = saved.get("_last_original_obs")
    if raw is None or saved.get("_last_obs") is None:
        return True
    try:
        normalized = _parts(statistics.normalize_obs(raw))
    except (AssertionError, IndexError, KeyError, ValueError):
        return False
    if is_off_policy(saved) and statistics.norm_obs:
        miss = _miss(statistics, raw, saved)
        return miss < NEAR or (is_its_own and miss < _distance(raw, saved["_last_obs"]))
    sizes = [abs(part).ravel() for part in normalized.values() if part.dtype.kind == "f"]
    if not (statistics.norm_obs and sizes):
        return True
    return bool(np.median(np.concatenate(sizes)) < min(FAR, statistics.clip_obs))


def was_normalized(saved: Saved, settings: zoo.Settings) -> bool | None:
    """Returns None if the agent and its settings do not say."""
    raw = saved.get("_last_original_obs")
    if not is_off_policy(saved):
        return raw is not None and settings.normalizes_observations is not False
    return settings.normalizes_observations


def lacks_statistics(name: object, rejected: Path | None = None) -> InputError:
    cause = f"{rejected} holds another agent's" if rejected else "they are not beside it"
    return InputError(
        f"{name} was trained under VecNormalize and needs its statistics, but {cause}; name them "
        "with --vecnormalize FILE, or do without with --vecnormalize none"
    )


def _load(path: Path) -> Any:
    statistics = files.unpickle(path.read_bytes())
    if not hasattr(statistics, "normalize_obs"):
        raise TypeError(f"it holds a {type(statistics).__name__}")
    return statistics


def load_named(path: Path, saved: Saved, settings: zoo.Settings) -> Choice:
    """Loads the file that the user named. It is used even if it seems to be another agent's."""
    try:
        statistics = _load(path.expanduser())
    except Exception as error:
        raise InputError(
            f"{path} is not this agent's VecNormalize file ({error}); check --vecnormalize"
        ) from error
    is_wanted = was_normalized(saved, settings) is not False or not statistics.norm_obs
    if is_wanted and _is_plausible(statistics, saved, is_its_own=True):
        return Choice(path, statistics)
    note = f"the agent does not seem to have been trained with {path}; check --vecnormalize"
    return Choice(path, statistics, note)


def _candidates(path: Path, settings: zoo.Settings) -> dict[Path, bool]:
    """Lists the files where CheckpointCallback, the Zoo and SB3's examples save statistics.

    The value says whether the file's name ties it to this agent.
    """
    folder = path.parent
    own = [
        folder / re.sub(r"(_\d+_steps)?$", r"_vecnormalize\1.pkl", path.stem, count=1),
        folder / path.stem / "vecnormalize.pkl",
        folder / f"{path.stem}.pkl",
    ]
    names = ("vecnormalize.pkl", "vec_normalize.pkl")
    if settings.folder:
        own += [settings.folder / name for name in names]
    others = [folder / name for name in names]
    if zoo.is_saved_during_training(path):
        others += sorted(folder.glob("*/vecnormalize.pkl"))
    return {file: file in own for file in (*own, *others) if file.is_file()}


def _find_owner(statistics: Any, folder: Path) -> Saved | None:
    """Returns the agent in the folder that these statistics were saved with."""
    for path in sorted(folder.glob("*.zip")):
        with suppress(Exception):  # It may be any archive, and the user has not named it.
            other = files.read_attributes(path, files.TRAINING_KEYS, is_trusted=False)
            if _is_confirmed(statistics, other):
                return other
    return None


def find(path: Path, saved: Saved, settings: zoo.Settings) -> Choice:
    is_needed = was_normalized(saved, settings)
    if is_needed is False:
        return Choice()
    candidates = _candidates(path, settings)
    loaded = {}
    for file in candidates:
        try:
            loaded[file] = _load(file)
        except Exception as error:
            if file.name != f"{path.stem}.pkl":  # That may as well be its replay buffer.
                raise InputError(
                    f"{file} does not load as VecNormalize statistics ({error}); name others with "
                    "--vecnormalize FILE, or do without with --vecnormalize none"
                ) from error
    for file, statistics in loaded.items():
        if _is_confirmed(statistics, saved):
            return Choice(file, statistics)

    for file, statistics in loaded.items():
        if not _is_plausible(statistics, saved, is_its_own=candidates[file]):
            continue
        if candidates[file]:
            return Choice(file, statistics)
        owner = _find_owner(statistics, path.parent)
        if owner and owner.get("start_time") == saved.get("start_time"):
            return Choice(file, statistics)  # They are from the end of the same run.
        if not owner or zoo.is_saved_during_training(path):
            note = (
                f"{file} was not saved at the same moment as the agent, so it may be another "
                "agent's; name the right statistics with --vecnormalize FILE"
            )
            return Choice(file, statistics, note)
    if is_needed:
        raise lacks_statistics(path, next(iter(loaded), None))
    return Choice()


def seems_normalized(saved: Saved, observations: Any) -> bool:
    """Whether an off-policy agent's last observation was in other units than the task's.

    In the task's units, it would be one step from the observation before it, or start an episode.
    `observations` is a batch of the task's, in the order of their steps.
    """
    verdicts = []
    lasts, raws = _parts(saved.get("_last_obs")), _parts(saved.get("_last_original_obs"))
    for key, seen in _parts(observations).items():
        last, raw = lasts.get(key), raws.get(key)
        if last is None or raw is None or seen.dtype.kind != "f" or raw.shape[1:] != seen.shape[1:]:
            continue
        last = last[..., -raw.shape[-1] :]
        known = np.concatenate([seen, raw])
        low, high = known.min(axis=0), known.max(axis=0)
        span = high - low
        is_outside = (last < low - span) | (last > high + span)
        has_jumped = abs(last - raw) > 2 * abs(np.diff(seen, axis=0)).max(axis=0)
        verdicts.append((is_outside & has_jumped)[:, span > 0].ravel())
    return any(verdict.size and verdict.mean() >= 0.5 for verdict in verdicts)
