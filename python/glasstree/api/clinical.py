"""A scikit-learn style estimator of recorded decisions. It works without scikit-learn."""

import ast
import csv
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glasstree.api import options, runs, tables
from glasstree.api.call import Call, Result, calling
from glasstree.api.library import encode, ffi, lib
from glasstree.api.model import File, Model
from glasstree.columns import Columns, columns_of, name_of
from glasstree.errors import InputError

ROLES = ("id", "time", "action")
PARAMETERS = (*options.names("fit"), "quiet", "callback", "tensorboard")


class NotFittedError(InputError, AttributeError):
    pass


def _columns(data: Any, actions: Any, groups: Any, roles: dict[str, Any]) -> Columns:
    """Builds the table's columns. With `groups` and no time column, the row order is the time."""
    name = {role: name_of(roles[role]) for role in ROLES}
    if isinstance(data, np.ndarray) and data.ndim == 3:
        groups = np.repeat(np.arange(len(data)), data.shape[1])
        data = data.reshape(-1, data.shape[2])
        actions = None if actions is None else np.ravel(actions)
    columns = columns_of(data)
    if groups is None and isinstance(data, np.ndarray) and name["id"] not in columns:
        raise InputError(
            "nothing says whose visits the rows are; pass groups, or keep the patients and the "
            "times in X and set id and time to those columns"
        )
    if groups is not None:
        columns = {name["id"]: groups, name["time"]: np.arange(len(groups))} | columns
    return columns if actions is None else columns | {name["action"]: actions}


def _labels(names: list[str], recorded: Any) -> NDArray[Any]:
    """Converts action names back to class labels.

    The labels get the types that they have in `recorded`, or else become numbers or booleans if all
    the names parse as such.
    """
    values = [] if recorded is None else np.ravel(recorded).tolist()
    known = {str(value).removesuffix(".0"): value for value in values}
    known |= {str(value): value for value in values}
    if all(name in known for name in names):
        return np.array([known[name] for name in names])
    with suppress(ValueError, SyntaxError):
        parsed = np.array([ast.literal_eval(name) for name in names])
        if parsed.dtype.kind in "bif" and len(set(parsed.ravel())) == parsed.size == len(names):
            return parsed
    return np.array(names)


class ClinicalModel:
    """Learns the policy behind a table of patient visits.

    The parameters are the options of `glasstree fit`, and None means the default. `X` is a
    DataFrame, a path, a 2-D array of rows, or a 3-D array of shape (patients, visits, inputs). `y`
    and `groups` can replace the action and patient columns. Predictions are in the order of the
    rows of `X`.
    """

    model_: Model
    classes_: NDArray[Any]

    def __init__(self, **parameters: Any) -> None:
        vars(self).update(dict.fromkeys(PARAMETERS))
        self.set_params(**parameters)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: vars(self).get(name) for name in PARAMETERS}

    def set_params(self, **parameters: Any) -> "ClinicalModel":
        parameters = {name.replace("-", "_"): value for name, value in parameters.items()}
        # The library raises InputError for an unknown name, with the same message as the command.
        options.create("fit", dict.fromkeys(parameters.keys() - set(PARAMETERS), ""))
        vars(self).update(parameters)
        return self

    def clone(self) -> "ClinicalModel":
        """Returns an unfitted model with the same parameters."""
        return type(self)(**self.get_params())

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        inputs = InputTags(allow_nan=True, string=True, three_d_array=True)
        return Tags("classifier", TargetTags(False), None, ClassifierTags(), input_tags=inputs)

    def __getattr__(self, name: str) -> Any:
        if name in ("model_", "classes_") and not self.__sklearn_is_fitted__():
            raise NotFittedError("this ClinicalModel is not fitted; call fit() first")
        raise AttributeError(f"this ClinicalModel has no attribute {name!r}")

    @classmethod
    def of(cls, model: Model) -> "ClinicalModel":
        return cls(**{role: model._stored["table"][role] for role in ROLES})._set_model(model, None)

    def _set_model(self, model: Model, recorded: Any) -> "ClinicalModel":
        self.model_, self.result_ = model, model.result
        actions = model._stored["actions"]
        vars(self).pop("classes_", None)
        if actions["kind"] != "continuous":
            labels = _labels(actions["names"], recorded)
            # _order[i] is the library's index of the action classes_[i].
            self.classes_, self._order = np.unique(labels, return_index=True)
        return self

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> "ClinicalModel":
        """Trains the model, and stores its metrics on the held-out patients in `result_`."""
        keywords = self.get_params()
        roles = {role: role if keywords[role] is None else keywords[role] for role in ROLES}
        keywords |= {role: name_of(column) for role, column in roles.items()}
        with calling("fit", keywords) as call:
            if not tables.is_path(X):
                columns = _columns(X, None, groups, roles)
                if keywords["action"] not in columns and keywords["previous_action"] is None:
                    keywords["previous_action"] = False  # predict_proba(X) would not have it
                y = columns.get(keywords["action"]) if y is None else np.ravel(y)
            table = runs.table_file(call, X if tables.is_path(X) else _columns(X, y, groups, roles))
            call.set(**keywords)
            return self._set_model(runs.learn(call, Model, lib.gt_fit, encode(table)), y)

    def _table(self, X: Any, y: Any = None, groups: Any = None) -> Any:
        return X if tables.is_path(X) else _columns(X, y, groups, self.model_._stored["table"])

    @contextmanager
    def _table_call(self, command: str, table: Any, keywords: Any) -> Iterator[tuple[Call, Any]]:
        with calling(command, keywords) as call:
            call.set(**keywords)
            yield call, encode(runs.table_file(call, table))

    def _predict_table(self, X: Any, y: Any, groups: Any, keywords: dict[str, Any]) -> NDArray[Any]:
        model = self.model_._handle_for_mode(keywords.get("mode"))
        with self._table_call("predict", self._table(X, y, groups), keywords) as (call, table):
            path = call.scratch / "predictions"
            with path.open("wb") as file:
                arguments = model, table, call.options, ffi.cast("FILE *", file)
                call.result(lib.gt_model_predict_table, *arguments)
            with path.open(newline="", encoding="utf-8") as file:
                rows = list(csv.reader(file))[1:]

        # A row is the action and then its probabilities, or a continuous action alone.
        numbers = np.array([row[1:] or row for row in rows], float)
        return numbers.reshape(*X.shape[:2], -1) if getattr(X, "ndim", 0) == 3 else numbers

    def predict_proba(
        self, X: Any, y: Any = None, groups: Any = None, **options: Any
    ) -> NDArray[Any]:
        """Returns one column for each of `classes_`. Only earlier visits' actions are used."""
        if self.model_._stored["actions"]["kind"] == "continuous":
            raise InputError("continuous actions have no probabilities; use predict()")
        return self._predict_table(X, y, groups, options)[..., self._order]

    def predict(self, X: Any, y: Any = None, groups: Any = None, **options: Any) -> NDArray[Any]:
        """Returns the most probable action of each visit, or the predicted continuous action."""
        predictions = self._predict_table(X, y, groups, options)
        if "classes_" not in vars(self):
            return predictions[..., 0]
        chosen: NDArray[Any] = self.classes_[np.argsort(self._order)][predictions.argmax(axis=-1)]
        return chosen

    def evaluate(self, X: Any, y: Any = None, groups: Any = None, **options: Any) -> Result:
        """Returns AUROC and the other metrics of `glasstree eval --data`."""
        return self.model_.evaluate(data=self._table(X, y, groups), **options)

    def score(self, X: Any, y: Any = None, groups: Any = None) -> float:
        """Returns the accuracy, or R2 for a continuous action."""
        scores = self.evaluate(X, y, groups, quiet=True)
        return float(scores["accuracy" if "classes_" in vars(self) else "r2"])

    def explain(self, X: Any, y: Any = None, groups: Any = None, **options: Any) -> Result:
        """Returns feature importance, or with `patient` and `visit`, explains one decision."""
        return self.model_.explain(data=self._table(X, y, groups), **options)

    def audit(self, X: Any, y: Any = None, groups: Any = None, **options: Any) -> Result:
        """Flags recorded decisions that are uncertain, anomalous, late or of low value."""
        with self._table_call("audit", self._table(X, y, groups), options) as (call, table):
            return call.result(lib.gt_audit, self.model_.soft._handle, table, call.options)

    def rules(self) -> str:
        return self.model_.rules()

    def save(self, path: File) -> None:
        self.model_.save(path)

    def as_model_file(self, path: Path) -> Path:
        return self.model_.as_model_file(path)

    def export(self, to: str, out: File | None = None, **options: Any) -> str:
        return self.model_.export(to, out, **options)

    def __repr__(self) -> str:
        given = (
            f"{name}={value!r}" for name, value in self.get_params().items() if value is not None
        )
        return f"ClinicalModel({', '.join(given)})"

    def _repr_svg_(self) -> str | None:
        return self.model_._repr_svg_() if self.__sklearn_is_fitted__() else None
