"""One painter of scenes for the live view, thumbnails and video."""
