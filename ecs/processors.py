"""Takes on what an `esper.Processor` did to the entity table by calling esper itself."""

from collections.abc import Callable

from cubelet_core.errors import InvalidValueError
from ecs.columns import DESPAWNED, DETACHED, ColumnComponent
from ecs.hooks import Hooks
from ecs.registry import Registry, describe
from ecs.store import ByKind
from ecs.validation import validate


def catch_up(registry: Registry, hooks: Hooks, despawn: Callable[[int], None]) -> None:
    """The children of deleted entities are despawned. Faulty additions are undone, and then raised."""
    before, deleted = registry.store.take_changes()
    table = registry.entities
    registry.is_changing = True
    removed: list[tuple[int, type, object]] = []
    added: dict[int, ByKind] = {}
    for entity, touched in before.items():
        for kind, old in touched.items():
            new = table.get(entity, {}).get(kind)
            if new is None:  # esper indexes an entity before it finds that there is no such entity
                set.discard(registry.store.index[kind], entity)
            if new is old and entity not in deleted:
                continue
            registry.mark(kind, (entity,))
            if old is not None:
                registry.detach(entity, registry.info(kind), old, despawned=False)
                removed.append((entity, kind, old))
            if new is not None:
                added.setdefault(entity, {})[kind] = new
    # After `clear_database` an id may be a stranger's, who must not go with a former parent.
    orphans = [child for entity in sorted(deleted) for child in registry.forest.children(entity)]
    registry.forget(deleted)
    faults, owed = [], []
    for entity, components in added.items():
        try:
            _adopt(registry, entity, components)
            owed += hooks.owe((entity,), components)
        except InvalidValueError as error:
            faults.append(InvalidValueError(f"{describe(entity, registry.names)}: {error}"))
    registry.is_changing = False
    registry.store.clear_caches()

    for entity, kind, old in removed:
        hooks.after_removal(entity, kind, old)
        if entity in deleted and isinstance(old, ColumnComponent) and old.row == DETACHED:
            old.row = DESPAWNED
    for child in orphans:
        if child not in deleted:
            despawn(child)
    hooks.run(owed)
    if faults:
        raise faults[0]


def _adopt(registry: Registry, entity: int, components: ByKind) -> None:
    """`components` gains those that they require. Their keys may be aliases of their types."""
    present = registry.entities[entity]
    for kind in components:
        del present[kind]
        set.discard(registry.store.index[kind], entity)
    checked = validate(components.values(), present.keys() | components.keys())
    components.update(list(checked.items())[len(components) :])
    registry.add(entity, components)
