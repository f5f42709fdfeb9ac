"""Saving and exporting: runs, settings, maps, tables, figures and animations."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tdgui.charts.graph.picture import Graph
from tdgui.charts.planes import Plane
from tdgui.errors import InputError
from tdgui.files.exports import EXPORTS
from tdgui.files.writing import write_text
from tdgui.gui.folders import Folders
from tdgui.gui.training.session import Session
from tdgui.gui.views.export import Picture
from tdgui.workspace.live_run import LiveRun
from tdgui.workspace.typed_table import TypedTable
from tdgui.workspace.workspace import Workspace
from tdgui.worlds.grids.boards import map_of

PICTURES = {".pdf": "PDF", ".svg": "SVG", ".png": "PNG image", ".csv": "The numbers, as CSV"}
LONG_FILM = 100  # frames, above which an animation plays fast
FAST_FRAME_MILLISECONDS = 40
SLOW_FRAME_MILLISECONDS = 250


class Saving:
    def __init__(self, session: Session, folders: Folders) -> None:
        self.session = session
        self.folders = folders

    def _run_on_show(self) -> Callable[[Workspace], LiveRun]:
        """Returns a way to find the run that is on show now, even after another has become the current one.

        A file dialog takes the focus from a field, and what was typed there may then start another run.
        """
        number = self.session.latest.current
        return lambda workspace: workspace.runs.get(number) or workspace.current

    def export_run(self, suffix: str) -> None:
        kinds = {".tdrun": "tdgui run", ".toml": "Settings"} | {key: name for key, (name, _) in EXPORTS.items()}
        stem = {".tdrun": "run", ".toml": "settings", ".pkl": "q-learning", ".py": "policy"}.get(suffix, "q")
        on_show = self._run_on_show()
        if not (path := self.folders.ask_save(stem, {suffix: kinds[suffix]}, kinds)):
            return

        def command(workspace: Workspace) -> None:
            live = on_show(workspace)
            live.run.export(path)
            if path.lower().endswith(".tdrun"):
                self.session.worker.autosave.saved_by_user(live, path)

        self.session.do(command, lambda _: self.folders.saved(path))

    def export_map(self) -> None:
        frame = self.session.frame
        if frame is None or frame.world.board is None or frame.world.shape[1] < 4:  # a corridor has fewer moves
            raise InputError("This task is not a grid, so it has no map to save.")
        if path := self.folders.ask_save("grid", {".map": "Map"}):
            self.session.in_background(
                lambda: write_text(path, map_of(frame.world).text()), lambda _: self.folders.saved(path)
            )

    def export_mdp(self, table: TypedTable, then: Callable[[], Any]) -> None:
        if path := self.folders.ask_save("mdp", {".csv": "An MDP's table"}):
            table.save(path)
            then()
            self.folders.remember(path)
            self.folders.saved(path)
            if isinstance(table.start, dict | list | tuple):
                self.session.noticed.emit(f"Saved {path}. A CSV file has one start; Save settings keeps them all.")

    def export_picture(self, picture: Picture | None) -> None:
        if picture and (path := self.folders.ask_save("figure", PICTURES)):
            self.session.in_background(
                lambda: _figures().export_picture(picture, path), lambda _: self.folders.saved(path)
            )

    def export_film(self, shown: Plane | Graph | None, layer: str | None) -> None:
        """The map over training, or with no `layer`, an episode of the greedy policy."""
        from tdgui.charts import films

        on_show = self._run_on_show()
        if not (path := self.folders.ask_save("episode" if layer is None else "values", {".gif": "Animation"})):
            return

        def gather(workspace: Workspace) -> list[Any]:
            workspace.pause()
            run = on_show(workspace).run
            if isinstance(shown, Graph):
                return films.value_graphs(run)
            if shown and layer:
                return films.value_maps(run, shown, layer if layer in ("q", "policy") else "values")
            acting = run.learners.acting[0]
            features = run.learners.acting_features
            return list(films.episode_frames(run.world, acting, run.settings.seed, features))

        def write(frames: list[Any]) -> None:
            pixels = map(_figures().pixels, frames) if layer else frames
            milliseconds = FAST_FRAME_MILLISECONDS if len(frames) > LONG_FILM else SLOW_FRAME_MILLISECONDS
            _figures().export_gif(pixels, path, milliseconds)

        self.session.noticed.emit("Making the animation…")
        self.session.do(
            gather,
            lambda frames: self.session.in_background(partial(write, frames), lambda _: self.folders.saved(path)),
        )


def _figures() -> Any:
    from tdgui.charts import figures  # matplotlib is slow to import, so only when a figure is wanted

    return figures
