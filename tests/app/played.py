"""In a module of its own, so that a spawned process can import it."""

from cubelet import App


def played(engine):
    with App.load("cottage", physics=engine) as app:
        app.step(90)
        frame = app.render()
    return frame.color.tobytes(), frame.depth.tobytes(), frame.ids.tobytes()
