"""A scikit-learn style estimator of recorded decisions. It works without scikit-learn."""

import csv
import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glasstree.api import frames, labels, options, resuming, runs, tables
from glasstree.api.call import Call, Result, calling
from glasstree.api.library import encode, ffi, lib
from glasstree.api.model import File, Model, is_soft
from glasstree.columns import Columns, columns_of, name_of
from glasstree.errors import InputError, Stopped

ROLES = ("id", "time", "action")
PARAMETERS = (*options.names("fit"), "random_state", "quiet", "callback", "tensorboard")
# A fit sets each of these only for some data, so it first removes those of the last fit.
FITTED_TO_DATA = (
    "classes_",
    "n_features_in_",
    "feature_names_in_",
    "_out_of_fold",
    "_names_of_codes",
)
ONLY_IN_Y = (
    "the actions are only in y, so the model cannot see a patient's previous action, which is "
    'often the best predictor; keep the column "{}" in X too, or pass previous_action=False'
)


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


def _training_columns(
    X: Any, y: Any, groups: Any, keywords: dict[str, Any]
) -> tuple[Columns, dict[int, str]]:
    """Returns the columns and the names of the codes in `y`. It sets the options that they need."""
    if not is_soft(keywords["init"]):
        tables.declare_categories(X, keywords)
    columns, action = _columns(X, None, groups, keywords), keywords["action"]
    names: dict[int, str] = {}
    if y is not None:
        y = y if getattr(y, "ndim", 0) == 1 else np.ravel(y)
        if action not in columns and keywords["previous_action"] is None:
            keywords["previous_action"] = False  # predict_proba(X) would not have it
            warnings.warn(ONLY_IN_Y.format(action), stacklevel=3)
        if keywords["action_type"] != "continuous":
            names = labels.names_of_codes(y, columns.get(action), keywords["actions"])
        if not names or action not in columns:
            columns |= columns_of({action: [names[code] for code in y] if names else y})
    return columns, names


def _warn_of_unused_groups(groups: Any) -> None:
    if groups is not None:
        warnings.warn("groups= has no effect, since the file names its patients", stacklevel=3)


def _seed(random_state: Any) -> Any:
    """As in scikit-learn, a generator is drawn from, so that each fit differs."""
    if isinstance(random_state, np.random.RandomState):
        return random_state.randint(2**31 - 1)
    if isinstance(random_state, np.random.Generator):
        return random_state.integers(2**31 - 1)
    return random_state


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

    @property
    def _estimator_type(self) -> str:
        """scikit-learn before 1.6 reads this in place of the tags."""
        if self.__sklearn_is_fitted__():
            return "classifier" if "classes_" in vars(self) else "regressor"
        return "regressor" if self.get_params()["action_type"] == "continuous" else "classifier"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        inputs = InputTags(allow_nan=True, string=True, three_d_array=True)
        tags = Tags(self._estimator_type, TargetTags(False), input_tags=inputs)
        if self._estimator_type == "regressor":
            tags.regressor_tags = RegressorTags()
        else:
            tags.classifier_tags = ClassifierTags()
        return tags

    def __getattr__(self, name: str) -> Any:
        if name in ("model_", "classes_") and not self.__sklearn_is_fitted__():
            raise NotFittedError("this ClinicalModel is not fitted; call fit() first")
        raise AttributeError(f"this ClinicalModel has no attribute {name!r}")

    @classmethod
    def of(cls, model: Model) -> "ClinicalModel":
        return cls(**{role: model._stored["table"][role] for role in ROLES})._set_model(model, {})

    def _set_model(self, model: Model, known_labels: dict[str, Any]) -> "ClinicalModel":
        for name in FITTED_TO_DATA:
            vars(self).pop(name, None)
        self.model_, self.result_ = model, model.result
        actions = model._stored["actions"]
        if actions["kind"] != "continuous":
            found = labels.labels_of(actions["names"], known_labels)
            # _order[i] is the library's index of the action classes_[i].
            self.classes_, self._order = np.unique(found, return_index=True)
        return self

    def _describe_features(self, X: Any) -> None:
        if isinstance(X, Mapping) or hasattr(X, "columns"):
            names = list(getattr(X, "columns", X))
            self.n_features_in_ = len(names)
            if all(isinstance(name, str) for name in names):
                self.feature_names_in_ = np.array(names, dtype=object)
        else:
            self.n_features_in_ = len(np.asarray(X).dtype.names or ()) or np.shape(X)[-1]

    def _fit_keywords(self) -> dict[str, Any]:
        keywords = self.get_params()
        random_state = keywords.pop("random_state")
        if random_state is not None:
            if keywords["seed"] is not None:
                raise InputError("random_state is another name for seed; set only one of them")
            keywords["seed"] = _seed(random_state)
        return keywords

    def _run_fit(self, table: Any, keywords: dict[str, Any], known: dict[str, Any]) -> None:
        with calling("fit", keywords) as call:
            path = runs.begin_on_table(call, table, keywords)
            try:
                model = runs.learn(call, Model, lib.gt_fit, encode(path))
            except (Stopped, KeyboardInterrupt) as stop:
                if best := vars(stop).get("model"):
                    vars(stop)["model"] = self.clone()._set_model(best, known)
                raise
            self._set_model(model, known)
            if call.get("folds"):
                text = call.read("predictions.csv").decode()
                self._out_of_fold = text, self._key_spellings(table)

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> "ClinicalModel":
        """Trains the model, and stores its metrics on the held-out patients in `result_`."""
        keywords = self._fit_keywords()
        table = X
        names: dict[int, str] = {}
        with resuming.stored_table_options(keywords):
            for role in ROLES:
                keywords[role] = role if keywords[role] is None else name_of(keywords[role])
            action = keywords["action"]
            if not tables.is_path(X):
                table, names = _training_columns(X, y, groups, keywords)
        if tables.is_path(X):
            _warn_of_unused_groups(groups)
            self._run_fit(X, keywords, frames.spellings([] if y is None else np.ravel(y)))
            return self
        known = frames.spellings(table.get(action, []))
        self._run_fit(table, keywords, {name: code for code, name in names.items()} or known)
        self._describe_features(X)
        self._names_of_codes = names if "classes_" in vars(self) else {}
        return self

    def _table(self, X: Any, y: Any = None, groups: Any = None) -> Any:
        if tables.is_path(X):
            _warn_of_unused_groups(groups)
            return X
        names = vars(self).get("_names_of_codes")
        if names and y is not None:
            y = [names.get(code, code) for code in np.ravel(y)]
        return _columns(X, y, groups, self.model_._stored["table"])

    def _keys(self) -> list[str]:
        return [self.model_._stored["table"][role] for role in ("id", "time")]

    def _key_spellings(self, table: Any) -> list[dict[str, Any]]:
        columns = {} if tables.is_path(table) else table
        return [frames.spellings(columns.get(name, [])) for name in self._keys()]

    def _frame(self, text: str, key_spellings: list[dict[str, Any]]) -> Any:
        classes = {}
        if "classes_" in vars(self):
            names = self.model_._stored["actions"]["names"]
            classes = {names[k]: label for k, label in zip(self._order, self.classes_, strict=True)}
        return frames.read_visits(text, self._keys(), key_spellings, classes)

    @contextmanager
    def _table_call(self, command: str, table: Any, keywords: Any) -> Iterator[tuple[Call, Any]]:
        with calling(command, keywords) as call:
            yield call, encode(runs.begin_on_table(call, table, keywords))

    def _predict_csv(self, data: Any, keywords: dict[str, Any]) -> str:
        model = self.model_._handle_for_mode(keywords.get("mode"))
        with self._table_call("predict", data, keywords) as (call, table):
            path = call.memory_file("predictions")
            with path.open("wb") as file:
                arguments = model, table, call.options, ffi.cast("FILE *", file)
                call.result(lib.gt_model_predict_table, *arguments)
            return path.read_bytes().decode()

    def _predict_numbers(
        self, X: Any, y: Any, groups: Any, keywords: dict[str, Any]
    ) -> NDArray[Any]:
        if keywords.get("ids"):
            raise InputError("an array has no place for ids; use predict_table()")
        text = self._predict_csv(self._table(X, y, groups), keywords)
        rows = list(csv.reader(io.StringIO(text, newline="")))[1:]
        # A row is the action and then its probabilities, or a continuous action alone.
        numbers = np.array([row[1:] or row for row in rows], float)
        return numbers.reshape(*X.shape[:2], -1) if getattr(X, "ndim", 0) == 3 else numbers

    def predict_proba(
        self, X: Any, y: Any = None, groups: Any = None, **options: Any
    ) -> NDArray[Any]:
        """Returns one column for each of `classes_`. Only earlier visits' actions are used."""
        if self.model_._stored["actions"]["kind"] == "continuous":
            raise InputError("continuous actions have no probabilities; use predict()")
        return self._predict_numbers(X, y, groups, options)[..., self._order]

    def predict(self, X: Any, y: Any = None, groups: Any = None, **options: Any) -> NDArray[Any]:
        """Returns the most probable action of each visit, or the predicted continuous action."""
        predictions = self._predict_numbers(X, y, groups, options)
        if "classes_" not in vars(self):
            return predictions[..., 0]
        chosen: NDArray[Any] = self.classes_[np.argsort(self._order)][predictions.argmax(axis=-1)]
        return chosen

    def predict_table(self, X: Any, y: Any = None, groups: Any = None, **options: Any) -> Any:
        """Returns a DataFrame of each row's patient, time, predicted action and probabilities."""
        data = self._table(X, y, groups)
        text = self._predict_csv(data, options | {"ids": True})
        frame = self._frame(text, self._key_spellings(data))
        return frame.rename(columns={"action": "predicted"})

    def out_of_fold_table(self) -> Any:
        """Returns a DataFrame of each row's prediction by the fold that held its patient out."""
        if "_out_of_fold" not in vars(self):
            raise InputError(
                "there are no out-of-fold predictions; fit with folds=5, or read the run's "
                "predictions.csv"
            )
        return self._frame(*self._out_of_fold)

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

    def audit_table(self, X: Any, y: Any = None, groups: Any = None, **options: Any) -> Any:
        """Returns a DataFrame of the audit's findings, with a row for each visit."""
        data = self._table(X, y, groups)
        with self._table_call("audit", data, options) as (call, table):
            call.set(out=call.get("out") or call.memory_file("audit"))
            call.result(lib.gt_audit, self.model_.soft._handle, table, call.options)
            text = Path(call.get("out")).read_bytes().decode()
        return self._frame(text, self._key_spellings(data))

    def verify(self, **options: Any) -> Result:
        """Proves a property of the rules, as Policy.verify() does."""
        return self.model_.verify(**options)

    def rules(self) -> str:
        return self.model_.rules()

    def words(self) -> str:
        return self.model_.words()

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
