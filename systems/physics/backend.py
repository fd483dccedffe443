"""Which engine a world uses."""

from components.physics import PhysicsSettings
from cubelet_core.browser import IN_BROWSER
from cubelet_core.physics.backends import Backend, EngineName, choose_backend
from ecs.warnings import Warnings
from ecs.world import World


class BackendChoice:
    """A resource. The choice is open until the first body needs an engine.

    `override` is the App's `physics=` option. It beats `PhysicsSettings.engine`, and is not saved.
    """

    def __init__(self, world: World, override: EngineName | None = None) -> None:
        self._world, self._override = world, override
        self._chosen = choose_backend(override) if override else None
        self._is_required = False
        if self._chosen and not IN_BROWSER:  # a program may catch this, and ask for the other engine
            self._chosen.require()

    @property
    def settled(self) -> EngineName | None:
        """The engine's name, once no scene can choose another."""
        return self._chosen.name if self._chosen else None

    def peek(self) -> Backend:
        """The backend in use, or the one that a body would get now."""
        return self._chosen or choose_backend(self._world.ensure_resource(PhysicsSettings).engine)

    def get(self) -> Backend:
        """The same, which is then kept for good. Raises `PhysicsError` if it is not installed."""
        backend = self.peek()
        if not self._is_required:
            backend.require()
            self._chosen, self._is_required = backend, True
            asked = self._override or self._world.ensure_resource(PhysicsSettings).engine
            if asked not in (None, backend.name):
                self._world.ensure_resource(Warnings).add(
                    f"the physics engine {asked!r} does not run in a browser, so {backend.name!r} is used"
                )
        return backend

    def warn_if_ignored(self, settings: PhysicsSettings) -> None:
        if self._override or not self._chosen or not settings.engine:
            return
        if choose_backend(settings.engine) is not self._chosen:
            self._world.ensure_resource(Warnings).add(
                f"PhysicsSettings.engine is now {settings.engine!r}, but the bodies are already in "
                f"{self._chosen.name!r} and stay there; choose the engine before the first body"
            )
