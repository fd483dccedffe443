"""Random histories, played on a world and on plain dicts."""

import esper
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from cubelet_core.errors import EntityError, InvalidValueError
from ecs.world import World
from tests.ecs.parts import Health, Spot, Tag

KINDS = (Tag, Health, Spot)
FIELDS = {Tag: "label", Health: "points", Spot: "team"}
picks, numbers, kinds = st.integers(0, 30), st.integers(0, 99), st.sampled_from(KINDS)
contents = st.dictionaries(kinds, numbers)


def make(content):
    return [kind(**{FIELDS[kind]: number}) for kind, number in content.items()]


class Histories(RuleBasedStateMachine):
    @initialize()
    def start(self):
        self.world = World()
        self.ever, self.model, self.parents = [self.world.spawn()], {1: {}}, {}
        self.log, self.logged = self.world.watch(Health), {}
        self.hooked = set()
        for kind in KINDS:
            self.world.on_add(kind, lambda entity, part: self.hooked.add((entity, type(part))))
            self.world.on_remove(kind, lambda entity, part: self.hooked.remove((entity, type(part))))

    def pick(self, pick):
        return self.ever[pick % len(self.ever)]

    def line(self, entity):
        return [entity, *self.line(self.parents[entity])] if entity in self.parents else [entity]

    def call(self, through_esper, theirs, ours):
        self.world.lend_to_esper(theirs) if through_esper else ours()

    @rule(content=contents, through_esper=st.booleans())
    def spawn(self, content, through_esper):
        parts = make(content)
        self.call(through_esper, lambda: esper.create_entity(*parts), lambda: self.world.spawn(*parts))
        self.ever.append(self.ever[-1] + 1)
        self.model[self.ever[-1]] = dict(content)

    @rule(pick=picks, through_esper=st.booleans(), immediate=st.booleans())
    def despawn(self, pick, through_esper, immediate):
        entity = self.pick(pick)
        immediate &= entity in self.model
        self.call(
            through_esper, lambda: esper.delete_entity(entity, immediate), lambda: self.world.despawn(entity)
        )
        for gone in [other for other in self.model if entity in self.line(other)]:
            del self.model[gone]

    @rule(pick=picks, content=contents, through_esper=st.booleans())
    def add(self, pick, content, through_esper):
        entity, parts = self.pick(pick), make(content)
        if entity not in self.model:
            with pytest.raises(EntityError):
                self.world.add(entity, *parts)
            return
        self.call(
            through_esper,
            lambda: [esper.add_component(entity, part) for part in parts],
            lambda: self.world.add(entity, *parts),
        )
        self.model[entity] |= content

    @rule(pick=picks, kind=kinds, through_esper=st.booleans())
    def remove(self, pick, kind, through_esper):
        entity = self.pick(pick)
        if self.model.get(entity, {}).pop(kind, None) is not None:
            self.call(
                through_esper,
                lambda: esper.remove_component(entity, kind),
                lambda: self.world.remove(entity, kind),
            )

    @rule(kind=kinds, number=numbers)
    def assign(self, kind, number):
        for entity, component in self.world.query(kind):
            setattr(component, FIELDS[kind], number + entity)
            self.model[entity][kind] = number + entity

    @rule(pick=picks, other=picks)
    def set_parent(self, pick, other):
        entity, parent = self.pick(pick), self.pick(other)
        if entity in self.model and parent in self.model and entity not in self.line(parent):
            self.world.set_parent(entity, parent)
            self.parents[entity] = parent
        else:
            with pytest.raises((EntityError, InvalidValueError)):
                self.world.set_parent(entity, parent)

    @invariant()
    def entities_and_hierarchy_agree(self):
        assert self.world.entities() == list(self.model)
        for entity in self.model:
            assert self.world.ancestors(entity) == self.line(entity)[1:]
            assert set(self.world.children(entity)) == {
                e for e in self.model if self.parents.get(e) == entity
            }

    @invariant()
    def queries_and_columns_agree(self):
        for wanted, without in [((Tag,), ()), ((Health, Spot), ()), ((Spot,), (Tag,))]:
            found = [
                (entity, [getattr(part, FIELDS[type(part)]) for part in parts])
                for entity, *parts in self.world.query(*wanted, without=without)
            ]
            assert found == [
                (entity, [content[kind] for kind in wanted])
                for entity, content in self.model.items()
                if content.keys() >= set(wanted) and not content.keys() & without
            ]
        columns = self.world.columns(Spot)
        rows = sorted(pair for pair in zip(columns.entities, columns.team, strict=True) if pair[0] >= 0)
        assert rows == [(entity, content[Spot]) for entity, content in self.model.items() if Spot in content]

    @invariant()
    def hooks_and_logs_miss_nothing(self):
        assert self.hooked == {(entity, kind) for entity, content in self.model.items() for kind in content}
        for entity in self.log.take():
            self.logged.pop(entity, None)
            if health := self.world.try_get(entity, Health):
                self.logged[entity] = health.points
        assert self.logged == {e: content[Health] for e, content in self.model.items() if Health in content}


TestHistories = Histories.TestCase
TestHistories.settings = settings(max_examples=40, stateful_step_count=40)
