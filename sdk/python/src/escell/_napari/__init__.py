"""The napari plugin. napari.yaml lists what it offers; docs/napari.md is its manual."""
