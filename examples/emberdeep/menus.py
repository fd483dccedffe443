"""What surrounds the play: the title, pausing, saves, the endings and the status in the corner."""

from pathlib import Path

import cubelet as cb

from .parts import Fighter, Hero, Lava


class Menus:
    def __init__(self, app: cb.App, save_file: Path) -> None:
        self.app, self.world, self.save_file = app, app.world, save_file
        app.ui.on("load", self.load)
        app.add_system(self.watch_keys, "interface")
        app.add_system(self.show_status, "frame")
        app.world.events.subscribe(cb.SceneChanged, self.begin_scene)
        app.world.events.subscribe(cb.AnimationEnded, self.end_game)
        app.world.events.subscribe(cb.UiPressed, lambda event: app.audio.play("sounds/click.wav", volume=0.4))

    def begin_scene(self, event: cb.SceneChanged) -> None:
        self.resume()
        piece = "deep" if any(self.world.query(Lava)) else "ruins"
        self.app.audio.play_music(f"sounds/{piece}.ogg", volume=0.35, fade=0.5)
        if event.path.name == "title.json":
            self.world.get(self.app.find("Continue"), cb.UiButton).enabled = self.save_file.exists()

    def watch_keys(self, world: cb.World, dt: float) -> None:
        if self.app.input.pressed("fullscreen"):
            self.app.fullscreen = not self.app.fullscreen
        if self.app.input.pressed("pause") and self.app.ui.open_menu is None:
            self.pause()

    def show_status(self, world: cb.World, dt: float) -> None:
        for _, hero, fighter in world.query(Hero, Fighter):
            world.get(self.app.find("Health"), cb.UiBar).value = fighter.health / fighter.full_health
            world.get(self.app.find("Purse"), cb.UiText).text = f"◆ {hero.gems}" + "    Key" * hero.keys

    def pause(self, text: str = "") -> None:
        self.app.paused = True
        choices = {"Resume": self.resume, "Save": self.save} | self.ways_out()
        self.app.ui.menu("Paused", choices, text=text, back="Resume")

    def resume(self) -> None:
        self.app.paused = False

    def end_game(self, event: cb.AnimationEnded) -> None:
        hero = self.world.try_get(event.entity, Hero)
        if hero and event.clip in ("Fall", "Cheer"):
            self.app.paused = True
            title = "The Ember is yours!" if hero.has_won else "You have fallen"
            self.app.ui.menu(title, self.ways_out(), text=f"{hero.gems} gems in {hero.seconds:.0f} seconds")

    def ways_out(self) -> dict:
        return {
            "Load": self.load if self.save_file.exists() else None,
            "New game": lambda: self.app.change_scene("ruins.json"),
            "Title": lambda: self.app.change_scene("title.json"),
        }

    def save(self) -> None:
        try:
            self.app.save(self.save_file)
            self.pause("Saved")
        except cb.CubeletError as error:
            self.pause(str(error))

    def load(self) -> None:
        try:
            self.app.change_scene(self.save_file)
        except cb.CubeletError as error:
            self.app.ui.menu("Cannot load", self.ways_out() | {"Load": None}, text=str(error))
