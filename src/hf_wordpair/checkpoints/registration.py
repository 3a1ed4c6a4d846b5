"""Lets `AutoConfig`, `AutoModel` and `AutoTokenizer` open a checkpoint with the installed code.

Importing transformers and torch takes seconds, which commands that need no model do without. So we wait until
something imports `AutoConfig`, and give it stand-ins that import our classes when a checkpoint is opened.
"""

import sys
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any, ClassVar

_AUTO_CONFIG_MODULE = "transformers.models.auto.configuration_auto"
_MODEL_TYPES = ("wordpair", "mrc_i2dp")


class _StandIn:
    model_type: ClassVar[str]

    def __new__(cls, **kwargs: Any) -> Any:
        return cls._config_class()(**kwargs)

    @classmethod
    def from_dict(cls, *args: Any, **kwargs: Any) -> Any:
        return cls._config_class().from_dict(*args, **kwargs)

    @classmethod
    def _config_class(cls) -> Any:
        from .architectures import ARCHITECTURES, NAMES_BY_MODEL_TYPE  # registers the real classes

        return ARCHITECTURES[NAMES_BY_MODEL_TYPE[cls.model_type]].config


def _register_stand_ins(module: ModuleType) -> None:
    for model_type in _MODEL_TYPES:
        stand_in = type(f"{model_type}_config", (_StandIn,), {"model_type": model_type})
        module.AutoConfig.register(model_type, stand_in, exist_ok=True)


class _ImportWatcher(MetaPathFinder):
    """Leaves the import to the usual finders, and adds one step after it."""

    def __init__(self) -> None:
        self.is_asking = False

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name != _AUTO_CONFIG_MODULE or self.is_asking:
            return None
        self.is_asking = True
        try:
            spec: Any = find_spec(name)
        finally:
            self.is_asking = False
        execute = spec.loader.exec_module

        def execute_and_register(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:  # a loader may serve other modules too
                _register_stand_ins(module)

        spec.loader.exec_module = execute_and_register
        return spec


def register_with_auto_classes() -> None:
    if _AUTO_CONFIG_MODULE in sys.modules:
        _register_stand_ins(sys.modules[_AUTO_CONFIG_MODULE])
    else:
        sys.meta_path.insert(0, _ImportWatcher())
