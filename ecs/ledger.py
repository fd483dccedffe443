"""What a world keeps in step with its components: columns, change logs and hooks."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any

from cubelet_core.errors import InvalidValueError
from ecs.changes import ChangeLog
from ecs.columns import DETACHED, ColumnComponent, Columns
from ecs.component import Component, check, unwatch, watch
from ecs.store import Store

ByKind = dict[type, Any]
Hook = Callable[[int, Any], object]

# Any object could serve as a component, but these are never meant to.
_SLIPS: dict[type, str] = {
    str: "; give a name as name=...",
    list: "; give each as an argument of its own, or unpack them with *",
    tuple: "; give each as an argument of its own, or unpack them with *",
    dict: "; give an instance of a class",
    type(None): "; a call may have returned nothing",
}


class Account:
    """Everything about one type of component."""

    def __init__(self) -> None:
        self.held: dict[int, tuple[Any, _Holder | None]] = {}
        self.logs: list[ChangeLog] = []
        self.on_add: list[Hook] = []
        self.on_remove: list[Hook] = []
        self.version = 0  # counts additions and removals, for cached queries
        # The hook calls still owed to an entity. A hook that changes the world again works off the same
        # iterator, so each call is made once, and while the component is there.
        self.arriving: dict[int, Iterator[Callable[[], object]]] = {}
        self.leaving: dict[int, Iterator[Callable[[], object]]] = {}


class _Holder:
    """Passes the assignments of one entity's component on to the logs that watch its type."""

    __slots__ = ("entity", "logs", "names")

    def __init__(self, entity: int, names: dict[int, str], logs: list[ChangeLog]) -> None:
        # esper's globals keep components alive, so a reference to the world would keep it for ever.
        self.entity, self.names, self.logs = entity, names, logs

    def changed(self, field: str) -> None:
        for log in self.logs:
            log.mark(self.entity, field)

    def describe(self) -> str:
        return describe(self.entity, self.names)


def describe(entity: int, names: dict[int, str]) -> str:
    return repr(names[entity]) if entity in names else f"entity {entity}"


def admit(components: Collection[object], present: ByKind, owner: Callable[[], str]) -> ByKind:
    """Check components before anything changes, and add the companions that they require."""
    by_kind = {type(component): component for component in components}
    unchecked = list(components)
    try:
        for component in unchecked:
            if isinstance(component, type):
                raise InvalidValueError(f"give an instance, {component.__name__}(), not the class")
            if type(component) in _SLIPS:
                raise InvalidValueError(
                    f"a {type(component).__name__} is not a component{_SLIPS[type(component)]}"
                )
            if isinstance(component, ColumnComponent) and component.row != DETACHED:
                raise InvalidValueError(f"this {type(component).__name__} belongs to another entity")
            if isinstance(component, Component):
                check(component)
                for kind in component.requires:
                    if kind not in by_kind and kind not in present:
                        by_kind[kind] = kind()
                        unchecked.append(by_kind[kind])
        if len(by_kind) < len(unchecked):
            raise InvalidValueError("an entity holds one component of each type")
    except InvalidValueError as error:
        raise InvalidValueError(f"{owner()}: {error}") from None
    return by_kind


class Ledger:
    def __init__(self, names: dict[int, str]) -> None:
        self.accounts: defaultdict[type, Account] = defaultdict(Account)
        self.logs: list[ChangeLog] = []
        self.version = 0
        self._names = names
        self._columns: dict[type, Columns] = {}

    def columns(self, kind: type[ColumnComponent]) -> Columns:
        if kind not in self._columns:
            if not (isinstance(kind, type) and issubclass(kind, ColumnComponent)):
                raise InvalidValueError(f"only a ColumnComponent class has columns, not {kind!r:.80}")
            self._columns[kind] = Columns(kind)
        return self._columns[kind]

    def touch(self, entity: int, kind: type) -> None:
        """Note that an entity gained or lost a component."""
        account = self.accounts[kind]
        self.version += 1
        account.version += 1
        for log in account.logs:
            log.mark(entity)

    def adopt(self, entity: int, components: ByKind) -> None:
        """Take on components that the entity now has, then run their add hooks."""
        hooked = []
        for kind, component in components.items():
            account, holder = self.accounts[kind], None
            if isinstance(component, ColumnComponent):
                self.columns(type(component)).attach(component, entity)
            elif isinstance(component, Component):
                holder = _Holder(entity, self._names, account.logs)
                watch(component, holder)
            account.held[entity] = (component, holder)
            self.touch(entity, kind)
            if account.on_add:
                account.arriving[entity] = _calls(account.on_add, entity, component)
                hooked.append(account)
        try:
            for account in hooked:
                for call in account.arriving.get(entity, ()):
                    call()
        finally:
            for account in hooked:
                account.arriving.pop(entity, None)

    def announce_removal(self, entity: int, kinds: Collection[type]) -> None:
        """Run the remove hooks of the entity's components of `kinds`, also of any that those hooks add."""
        told: set[Account] = set()
        opened: list[Account] = []
        try:
            while waiting := [
                account
                for account in map(self.accounts.__getitem__, kinds)
                if (account.on_remove or account.arriving) and entity in account.held and account not in told
            ]:
                for account in waiting:
                    for call in account.arriving.get(entity, ()):
                        call()
                    if entity not in account.held:
                        continue
                    told.add(account)
                    if entity not in account.leaving:
                        account.leaving[entity] = _calls(account.on_remove, entity, account.held[entity][0])
                        opened.append(account)
                    for call in account.leaving[entity]:
                        call()
        finally:
            for account in opened:
                del account.leaving[entity]

    def release(self, entity: int, kind: type, *, despawned: bool) -> None:
        """Let go of a component, if it is held."""
        component, holder = self.accounts[kind].held.pop(entity, (None, None))
        if isinstance(component, ColumnComponent):
            self._columns[type(component)].detach(component, despawned=despawned)
        elif holder and isinstance(component, Component):
            unwatch(component, holder)
        self.touch(entity, kind)

    def release_missing(self, entities: dict[int, ByKind]) -> None:
        """Announce and release every held component that `entities` no longer has."""
        for kind, account in list(self.accounts.items()):
            for entity, entry in list(account.held.items()):
                if entities.get(entity, {}).get(kind) is not entry[0] and account.held.get(entity) is entry:
                    self.announce_removal(entity, (kind,))
                    self.release(entity, kind, despawned=entity not in entities)

    def adopt_strays(self, store: Store) -> None:
        """Take on what was added through esper. An entity's faulty additions are taken away again."""
        faults = []
        for entity, present in list(store.entities.items()):
            new = {k: part for k, part in present.items() if entity not in self.accounts[k].held}
            if not new or entity not in store.entities:
                continue
            try:
                admitted = admit(new.values(), present, partial(describe, entity, self._names))
            except InvalidValueError as fault:
                faults.append(fault)
                for kind in new:
                    store.remove(entity, kind)
                continue
            for kind, companion in list(admitted.items())[len(new) :]:
                store.add(entity, new.setdefault(kind, companion))
            self.adopt(entity, new)
        if faults:
            raise faults[0]


def _calls(hooks: list[Hook], entity: int, component: object) -> Iterator[Callable[[], object]]:
    return iter([partial(hook, entity, component) for hook in hooks])
