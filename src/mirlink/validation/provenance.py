"""Says in plain values what a result was made from, so that it can be stored and compared."""

import functools
import hashlib
import inspect
import logging
import math
from collections.abc import Mapping
from numbers import Real
from types import CodeType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from mirlink._version import __version__
from mirlink.dataset import Dataset
from mirlink.validation.contestant import Contestant
from mirlink.validation.plan import Plan
from mirlink.validation.splits import Split

_DEEPEST = 6
_LONGEST_LIST = 100
_VALUES = (str, tuple, list, dict, np.ndarray, pd.DataFrame, pd.Series, Dataset)
_WORDING = ("split.in_words", "models.name")


def describe_run(data: Dataset, split: Split, plan: Plan, protocol: str) -> dict[str, Any]:
    """All that the models of one validation share."""
    return {
        "mirlink": __version__,
        "protocol": protocol,
        "inputs": data.fingerprints(),
        "data": {
            "mirnas": data.shape[0],
            "diseases": data.shape[1],
            "pairs": int(np.count_nonzero(data.known)),
        },
        "split": {"name": type(split).__name__, "settings": split.settings(), "in_words": split.in_words()},
        "folds": {
            "count": len(plan),
            "sha256": plan.fingerprint,
            "pooled": split.pools_folds,
            "unit": split.unit,
            "sampled_share": len(plan.rows) / plan.population,
        },
    }


def describe_model(contestant: Contestant) -> dict[str, Any]:
    """A model's name, type and parameters, with a hash of its code if that is not mirlink's."""
    return {
        "name": contestant.name,
        **_describe_object(contestant.model, 0),
        "compares_across_diseases": contestant.compares_across_diseases,
    }


def first_difference(stored: Mapping[str, Any], current: Mapping[str, Any]) -> str | None:
    """In words, the first way in which a stored run is not the current one."""
    # A later release may describe more, such as a new parameter, than the one that stored the run.
    strict = stored.get("mirlink") == current["mirlink"]

    def compare(old: Any, new: Any, where: str) -> str | None:
        if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            steps = [(a, b, where) for a, b in zip(old, new, strict=True)]
        elif isinstance(old, Mapping) and isinstance(new, Mapping):
            keys = {**old, **new} if strict or where == "inputs" else old
            steps = [(old.get(k), new.get(k), f"{where}.{k}") for k in keys if f"{where}.{k}" not in _WORDING]
        elif old == new:
            return None
        elif where.startswith(("inputs", "folds")) or "sha256:" in f"{old}{new}" or isinstance(new, list):
            return f"{where} is not the same"
        else:
            return f"{where} was {old!r}, and is now {new!r}"
        return next(filter(None, (compare(*step) for step in steps)), None)

    sections = [key for key in ("inputs", "protocol", "split", "folds", "models") if key in current]
    return next(filter(None, (compare(stored.get(key), current[key], key) for key in sections)), None)


def _describe_object(model: Any, depth: int) -> dict[str, Any]:
    parameters: dict[str, Any]
    if isinstance(model, functools.partial):
        owner, functions = type(model), []
        parameters = {"function": model.func, "arguments": model.args, **model.keywords}
    elif inspect.isfunction(model) or inspect.ismethod(model):
        owner, functions, parameters = model, [model], _function_parameters(model, depth)  # type: ignore[assignment]
    else:
        owner = model if hasattr(model, "__qualname__") else type(model)
        classes = [cls for cls in type(model).__mro__ if _package(cls) not in ("mirlink", "sklearn")]
        functions = [member for cls in classes for member in vars(cls).values() if inspect.isfunction(member)]
        if owner is model:
            parameters = {}
        else:
            parameters = model.get_params(deep=False) if hasattr(model, "get_params") else _attributes(model)
    # Modules move between releases, and a script is `__main__` only when run.
    described = {
        "type": ("mirlink." if _package(owner) == "mirlink" else "") + owner.__qualname__,
        "parameters": {
            name: _plain(value, depth + 1) for name, value in parameters.items() if name != "n_jobs"
        },
    }
    if functions:
        described["code"] = _digest(
            repr([_instructions(function.__code__) for function in functions]).encode()
        )
    return described


def _package(owner: Any) -> str:
    return str(getattr(owner, "__module__", "")).partition(".")[0]


def _attributes(value: Any) -> dict[str, Any]:
    if isinstance(value, Dataset):
        return value.fingerprints()
    if isinstance(value, np.random.Generator):
        return dict(value.bit_generator.state)
    slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
    return {**slots, **getattr(value, "__dict__", {})}


def _function_parameters(function: Any, depth: int) -> dict[str, Any]:
    """Its defaults, and the values and neighbouring functions that it reads from outside itself."""
    outside = inspect.getclosurevars(function)
    parameters: dict[str, Any] = {}
    for name, value in sorted({**outside.globals, **outside.nonlocals}.items()):
        if isinstance(value, Real):
            parameters[name] = value
        elif isinstance(value, _VALUES) or (
            inspect.isfunction(value) and value.__module__ == function.__module__ and value is not function
        ):
            # A program's variables are not for a file that may be shared.
            parameters[name] = _digest(repr(_plain(value, depth + 1)).encode())
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.default is not parameter.empty:
            parameters[name] = parameter.default
    return parameters | ({"self": function.__self__} if inspect.ismethod(function) else {})


def _instructions(code: Any) -> Any:
    if isinstance(code, CodeType):
        return code.co_code, code.co_names, [_instructions(constant) for constant in code.co_consts]
    return sorted(map(repr, code)) if isinstance(code, frozenset) else code


def _plain(value: Any, depth: int) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, pd.DataFrame | pd.Series | pd.Index):
        return _digest(pd.util.hash_pandas_object(value, categorize=False).to_numpy().tobytes())
    if isinstance(value, np.ndarray) and value.dtype != object:
        return _digest(value.tobytes())
    if depth > _DEEPEST or isinstance(value, ModuleType | logging.Logger):
        return type(value).__name__
    if isinstance(value, Mapping | list | tuple | np.ndarray):
        items = (
            {str(key): _plain(item, depth + 1) for key, item in value.items()}
            if isinstance(value, Mapping)
            else [_plain(item, depth + 1) for item in value]
        )
        return items if len(items) <= _LONGEST_LIST else _digest(repr(items).encode())
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if callable(value) or _attributes(value):
        return _describe_object(value, depth)
    return type(value).__name__ if " at 0x" in repr(value) else repr(value)


def _digest(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()
