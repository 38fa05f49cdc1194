"""Charts as SVG images. In an <img>, an SVG can run nothing, whatever text it holds."""
