"""Films of inspected episodes, with their meters, action values, network and caption."""

from worldloom_studio.render.film.painter import FilmPainter
from worldloom_studio.render.film.writing import export_film, export_recordings

__all__ = ["FilmPainter", "export_film", "export_recordings"]
