"""Which engine a world uses."""

from components.physics import PhysicsSettings
from cubelet_core.browser import IN_BROWSER
from cubelet_core.physics.backends import NO_ENGINE, Backend, EngineName, choose_backend, usable_backend
from ecs.warnings import Warnings
from ecs.world import World


class BackendChoice:
    """A resource. The choice is open until the first body needs an engine.

    `override` is the App's `physics=` option. It beats `PhysicsSettings.engine`, and is not saved.
    It must be installed, whereas a scene's engine is a preference, so that any scene opens anywhere.
    """

    def __init__(self, world: World, override: EngineName | None = None) -> None:
        self._world, self._override = world, override
        self._chosen = choose_backend(override) if override else None
        self._asked: EngineName | None = None  # at the time of the choice
        self._is_required = False
        if self._chosen and not IN_BROWSER:  # a program may catch this, and ask for the other engine
            self._chosen.require()

    @property
    def settled(self) -> EngineName | None:
        """The engine's name, once no scene can choose another."""
        return self._chosen.name if self._chosen and self._chosen.name != "none" else None

    def peek(self) -> Backend:
        """The backend in use, or the one that a body would get now."""
        return self._chosen or usable_backend(self._world.ensure_resource(PhysicsSettings).engine)

    def get(self) -> Backend:
        """The same, which is then kept for good. Raises `PhysicsError` in a site that has no engine."""
        backend = self.peek()
        if not self._is_required:
            if backend is not NO_ENGINE:
                backend.require()
            self._chosen, self._is_required = backend, True
            self._asked = self._override or self._world.ensure_resource(PhysicsSettings).engine
            if backend is NO_ENGINE or self._asked not in (None, backend.name):
                self._world.ensure_resource(Warnings).add(_substitution(self._asked, backend))
        return backend

    def warn_if_ignored(self, settings: PhysicsSettings) -> None:
        if self._override or not self._chosen or settings.engine in (None, self._asked):
            return
        if self._chosen not in (choose_backend(settings.engine), NO_ENGINE):
            self._world.ensure_resource(Warnings).add(
                f"PhysicsSettings.engine is now {settings.engine!r}, but the bodies are already in "
                f"{self._chosen.name!r} and stay there; choose the engine before the first body"
            )


def _substitution(asked: EngineName | None, used: Backend) -> str:
    if used is NO_ENGINE:
        return (
            "no physics engine is installed, so dynamic bodies stand still, nothing collides, and physics "
            f"queries miss all but voxel and SDF grounds; {choose_backend(asked).remedy}"
        )
    why = "does not run in a browser" if IN_BROWSER else "is not installed"
    return f"the physics engine {asked!r} {why}, so {used.name!r} is used"
