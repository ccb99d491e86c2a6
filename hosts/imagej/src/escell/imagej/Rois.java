package escell.imagej;

import escell.EscellException;
import escell.Table;
import ij.IJ;
import ij.ImagePlus;
import ij.gui.Roi;
import ij.io.RoiDecoder;
import ij.plugin.frame.RoiManager;
import java.awt.HeadlessException;
import java.awt.Point;
import java.io.DataInputStream;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Finds ROIs, and turns them into a mask or into the cells' groups. */
final class Rois {
    private static final int DISPUTED = -1;

    private Rois() {}

    /** Returns the ROIs of a file, or else of the ROI Manager, or else of the image's overlay. */
    static List<Roi> find(String file, ImagePlus image) {
        if (!file.trim().isEmpty()) {
            return read(new File(file));
        }
        try {
            RoiManager manager = RoiManager.getInstance2();
            if (manager != null && manager.getCount() > 0) {
                return Arrays.asList(manager.getRoisAsArray());
            }
        } catch (HeadlessException none) {
            // In a batch macro ImageJ makes a manager on demand, which needs a display.
        }
        return Results.usersOverlay(image);
    }

    /** Each ROI with an area is a cell, whose id is its place in the list, from 1. A later one covers an earlier. */
    static int[] mask(List<Roi> rois, int width, int height) {
        if (rois.stream().noneMatch(Roi::isArea)) {
            throw new EscellException("there are no cells; choose their mask, or put their outlines in the ROI Manager");
        }
        int[] ids = new int[width * height];
        for (int i = 0; i < rois.size(); i++) {
            for (int pixel : rois.get(i).isArea() ? pixels(rois.get(i), width, height) : new int[0]) {
                ids[pixel] = i + 1;
            }
        }
        return ids;
    }

    /**
     * Returns each cell's group, or 0. A point marks the cell under it. An area marks the cells whose centres it holds or,
     * where the ROIs are the cells, itself.
     */
    static int[] groups(List<Roi> rois, boolean roisAreCells, escell.Image image, Table table) {
        int[] groups = new int[table.size()];
        int missed = 0;
        for (int i = 0; i < rois.size(); i++) {
            Roi roi = rois.get(i);
            if (roi.getGroup() == 0) {
                continue;
            }
            if (roi.isArea() && roisAreCells) {
                mark(groups, Arrays.binarySearch(table.ids, i + 1), roi);
                continue;
            }
            for (int pixel : pixels(roi, image.width, image.height)) {
                int cell = Arrays.binarySearch(table.ids, image.mask[pixel]);
                missed += cell < 0 && roi.getType() == Roi.POINT ? 1 : 0;
                if (cell >= 0 && groups[cell] != roi.getGroup() && (!roi.isArea() || roi.contains(Math.round(table.x[cell]), Math.round(table.y[cell])))) {
                    mark(groups, cell, roi);
                }
            }
        }
        long disputed = Arrays.stream(groups).filter(group -> group == DISPUTED).count();
        if (missed + disputed > 0) {
            IJ.log("escell left out " + missed + " points that are on no cell, and " + disputed + " cells that are in two groups.");
        }
        return Arrays.stream(groups).map(group -> Math.max(group, 0)).toArray();
    }

    private static void mark(int[] groups, int cell, Roi roi) {
        if (cell >= 0) {
            groups[cell] = groups[cell] == 0 || groups[cell] == roi.getGroup() ? roi.getGroup() : DISPUTED;
        }
    }

    private static int[] pixels(Roi roi, int width, int height) {
        Point[] points = roi.getContainedPoints();
        return Arrays.stream(points).filter(p -> p.x >= 0 && p.y >= 0 && p.x < width && p.y < height).mapToInt(p -> p.y * width + p.x).toArray();
    }

    /** The ROI Manager, which reads these files, cannot be made without a display. */
    private static List<Roi> read(File file) {
        final long maxBytes = 64 << 20;
        List<Roi> rois = new ArrayList<>();
        try (ZipFile zip = new ZipFile(file)) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                if (entry.getName().endsWith(".roi") && !entry.getName().startsWith("__MACOSX")) {
                    if (entry.getSize() > maxBytes) {
                        throw new IOException(entry.getName() + " is larger than 64 MiB");
                    }
                    byte[] bytes = new byte[(int) entry.getSize()];
                    new DataInputStream(zip.getInputStream(entry)).readFully(bytes);
                    rois.add(new RoiDecoder(bytes, entry.getName()).getRoi());
                }
            }
        } catch (IOException | IndexOutOfBoundsException cause) {
            throw new EscellException("cannot read ROIs from " + file + " (" + cause.getMessage() + "); give a zip file that the ROI Manager saved");
        }
        return rois;
    }
}
