"""Films of inspected episodes, with their meters, action values, network and caption."""

from worldloom_studio.render.film.export import export_film, export_recordings
from worldloom_studio.render.film.painter import FilmPainter

__all__ = ["FilmPainter", "export_film", "export_recordings"]
