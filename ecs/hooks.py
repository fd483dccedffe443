"""Calls users' functions when components come and go."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from typing import Any

from ecs.store import ByKind

Hook = Callable[[int, Any], object]
_Calls = dict[tuple[int, type], Iterator[Callable[[], object]]]


class Hooks:
    def __init__(self, entities: dict[int, ByKind]) -> None:
        self.on_add: defaultdict[type, list[Hook]] = defaultdict(list)
        self.on_remove: defaultdict[type, list[Hook]] = defaultdict(list)
        self._entities = entities
        # The calls still owed for an entity's component. A hook that changes the world again works off the
        # same iterator, so each call is made once, and while the component is there.
        self._adding: _Calls = {}
        self._removing: _Calls = {}
        self.held_errors: list[Exception] | None = None
        """While it is a list, what hooks raise goes there, and stops nothing."""

    def is_removing(self, entity: int, kind: type) -> bool:
        return (entity, kind) in self._removing

    @property
    def watches_removals(self) -> bool:
        return bool(self.on_remove or self._adding)

    def owe(self, entities: Iterable[int], kinds: Iterable[type]) -> list[tuple[int, type]]:
        """Note the add hooks of components that the entities have just got, for `run`."""
        hooked = [kind for kind in kinds if kind in self.on_add]
        keys = [(entity, kind) for entity in entities for kind in hooked] if hooked else []
        for entity, kind in keys:
            self._adding[entity, kind] = _calls(self.on_add[kind], entity, self._entities[entity][kind])
        return keys

    def run(self, keys: list[tuple[int, type]]) -> None:
        """If a hook raises, the other components' hooks still run, and then its exception is raised."""
        errors = []
        for key in keys:
            try:
                self._call(self._adding.get(key, ()))
            except Exception as error:
                errors.append(error)
            self._adding.pop(key, None)
        if errors:
            raise errors[0]

    def run_owed(self) -> None:
        """Run the add hooks that Ctrl-C cut off."""
        self.run(list(self._adding))

    def before_removal(self, entity: int, kinds: Collection[type]) -> None:
        """Run the remove hooks of the entity's components of `kinds`, also of any that those hooks add."""
        told: set[type] = set()
        opened: list[tuple[int, type]] = []
        try:
            while waiting := [kind for kind in kinds if kind not in told and self._is_due(entity, kind)]:
                for kind in waiting:
                    key = entity, kind
                    self._call(self._adding.get(key, ()))
                    if kind not in self._entities.get(entity, ()):
                        continue
                    told.add(kind)
                    if key not in self._removing:
                        opened.append(key)
                        hooks = self.on_remove.get(kind, [])
                        self._removing[key] = _calls(hooks, entity, self._entities[entity][kind])
                    self._call(self._removing[key])
        finally:
            for key in opened:
                self._removing.pop(key, None)

    def after_removal(self, entity: int, kind: type, component: object) -> None:
        """For a component that esper has already taken away."""
        for call in _calls(self.on_remove.get(kind, []), entity, component):
            call()

    def _call(self, calls: Iterable[Callable[[], object]]) -> None:
        for call in calls:
            try:
                call()
            except Exception as error:
                if self.held_errors is None:
                    raise
                self.held_errors.append(error)

    def _is_due(self, entity: int, kind: type) -> bool:
        hooked = kind in self.on_remove or (entity, kind) in self._adding
        return hooked and kind in self._entities.get(entity, ())


def _calls(hooks: list[Hook], entity: int, component: object) -> Iterator[Callable[[], object]]:
    return iter([partial(hook, entity, component) for hook in hooks])
