// Package overlay shows cells' symbols on the tissue.
//
// A [Scene] holds an image, its mask and a symbol for each cell, all as plain values, so the symbols may come
// from any source. It writes a figure (PNG or SVG), a viewer that works offline (HTML), classified cells for QuPath
// (GeoJSON), and a mask of symbols for napari and Fiji (TIFF).
package overlay
