package escell.imagej;

import escell.EscellException;
import escell.Image;
import ij.ImagePlus;
import ij.io.FileInfo;
import ij.process.ColorProcessor;
import ij.process.FloatProcessor;
import ij.process.ImageProcessor;
import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.stream.IntStream;

/** Reads an ImagePlus. Its channels are those of the plane in view or, in a plain stack, the slices. */
final class Pixels {
    private Pixels() {}

    static int count(ImagePlus image) {
        return image.getType() == ImagePlus.COLOR_RGB ? 3 : slices(image).length;
    }

    static Object[] planes(ImagePlus image) {
        if (image.getType() == ImagePlus.COLOR_RGB) {
            return IntStream.rangeClosed(1, 3).mapToObj(((ColorProcessor) image.getProcessor())::getChannel).toArray();
        }
        return Arrays.stream(slices(image)).mapToObj(slice -> unshifted(image, image.getStack().getProcessor(slice)).getPixels()).toArray();
    }

    static int[] ids(ImagePlus mask) {
        if (count(mask) != 1) {
            throw new EscellException(mask.getTitle() + " has several planes or colours; a mask has one, with each cell's number in its pixels");
        }
        ImageProcessor pixels = unshifted(mask, mask.getProcessor());
        int[] ids = new int[pixels.getPixelCount()];
        for (int i = 0; i < ids.length; i++) {
            float value = pixels.getf(i);
            ids[i] = (int) value;
            if (!Float.isNaN(value) && (ids[i] != value || value > 1 << 24)) {
                throw new EscellException(mask.getTitle() + " holds " + value + "; a mask numbers its cells with whole numbers up to 16777216");
            }
        }
        return ids;
    }

    /** Returns the slices' labels, or else the names in the image's file, or else none. */
    static List<String> channelNames(ImagePlus image) {
        if (image.getType() == ImagePlus.COLOR_RGB) {
            return Arrays.asList("red", "green", "blue");
        }
        List<String> labels = new ArrayList<>();
        for (int slice : slices(image)) {
            String label = image.getStack().getShortSliceLabel(slice, 200);
            if (label != null && !label.isEmpty() && !label.matches("[czt]:\\d.*")) { // Bio-Formats only numbers them.
                labels.add(label.replace(',', ' '));
            }
        }
        if (new HashSet<>(labels).size() == count(image)) {
            return labels;
        }
        FileInfo file = image.getOriginalFileInfo();
        try {
            labels = file == null || image.changes ? Collections.emptyList() : Image.channelsOf(new File(file.directory, file.fileName));
        } catch (EscellException unreadable) { // ImageJ reads more formats than escell does.
            labels = Collections.emptyList();
        }
        return labels.size() == count(image) ? labels : Collections.emptyList();
    }

    private static int[] slices(ImagePlus image) {
        if (image.getNChannels() == 1) {
            return IntStream.rangeClosed(1, image.getStackSize()).toArray();
        }
        return IntStream.rangeClosed(1, image.getNChannels()).map(c -> image.getStackIndex(c, image.getZ(), image.getT())).toArray();
    }

    /** ImageJ stores signed 16-bit pixels with 32768 added. */
    private static ImageProcessor unshifted(ImagePlus image, ImageProcessor pixels) {
        if (!image.getCalibration().isSigned16Bit()) {
            return pixels;
        }
        float[] values = new float[pixels.getPixelCount()];
        for (int i = 0; i < values.length; i++) {
            values[i] = pixels.get(i) - 32768;
        }
        return new FloatProcessor(pixels.getWidth(), pixels.getHeight(), values);
    }
}
