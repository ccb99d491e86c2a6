package escell;

import com.sun.jna.Pointer;
import escell.internal.Api;
import java.io.File;
import java.util.Arrays;
import java.util.List;

/** An image with its mask. The library reads the arrays where they lie, a region at a time. */
public final class Image {
    public final int width, height;
    /** For each channel, its rows of pixels: all byte[], all short[] (both unsigned) or all float[]. */
    public final Object[] planes;
    /** The planes' names, or null if they are a model's channels, in order. */
    public final List<String> channels;
    /** Each pixel's cell id, or 0. */
    public final int[] mask;

    public Image(int width, int height, Object[] planes, List<String> channels, int[] mask) {
        long area = (long) width * height;
        for (Object plane : planes) {
            boolean known = plane instanceof byte[] || plane instanceof short[] || plane instanceof float[];
            if (!known || plane.getClass() != planes[0].getClass() || java.lang.reflect.Array.getLength(plane) != area) {
                throw new EscellException("the planes must all be byte[], short[] or float[], of " + area + " pixels");
            }
        }
        if (planes.length == 0 || channels != null && channels.size() != planes.length) {
            throw new EscellException("the image has " + planes.length + " channels; give one name for each");
        }
        if (mask.length != area) {
            throw new EscellException("the mask has " + mask.length + " pixels, and the image " + area);
        }
        this.width = width;
        this.height = height;
        this.planes = planes.clone();
        this.channels = channels;
        this.mask = mask;
    }

    /** Returns the names that an image file gives its channels, if any. */
    public static List<String> channelsOf(File file) {
        try (Call call = new Call()) {
            Pointer list = call.api.escell_channels(call.text(file), call.error, Call.ERROR_SIZE);
            call.check(list != null);
            List<String> names = Call.read(list);
            call.api.escell_release(list);
            return names;
        }
    }

    /** Returns a simulated section of colon. The seed 0 gives that of the command's demo. */
    public static Image simulate(long seed) {
        try (Call call = new Call()) {
            Api.Simulation result = call.api.escell_simulate(seed, call.error, Call.ERROR_SIZE);
            call.check(result != null);
            Api.Image image = result.image;
            int area = (int) (image.width * image.height);
            Object[] planes = Arrays.stream(image.planes.getPointerArray(0, (int) image.planeCount)).map(p -> p.getFloatArray(0, area)).toArray();
            Image copy = new Image((int) image.width, (int) image.height, planes, Call.read(image.channels), image.mask.getIntArray(0, area));
            call.api.escell_release(result.getPointer());
            return copy;
        }
    }

    /** Measures each cell, as the command does. If grow is above 0, the mask holds nuclei, and cells reach that many pixels further. */
    public Table measure(double grow, Progress progress) {
        return measure(0, grow, progress);
    }

    Table measure(long model, double grow, Progress progress) {
        try (Call call = new Call()) {
            Api.Measuring options = new Api.Measuring();
            options.model = model;
            options.grow = grow;
            options.progress = call.progress(progress);
            Api.Measurements found = call.api.escell_measure(describe(call), options, call.error, Call.ERROR_SIZE);
            call.check(found != null);
            try {
                int cells = (int) found.cells;
                return new Table(Call.read(found.features), found.values.getFloatArray(0, Math.toIntExact(cells * found.featureCount)),
                        found.ids.getLongArray(0, cells), found.x.getFloatArray(0, cells), found.y.getFloatArray(0, cells));
            } finally {
                call.api.escell_release(found.getPointer());
            }
        }
    }

    Api.Image describe(Call call) {
        Api.Image image = call.keep(new Api.Image());
        image.width = width;
        image.height = height;
        image.planeCount = planes.length;
        image.type = planes[0] instanceof byte[] ? Api.UINT8 : planes[0] instanceof short[] ? Api.UINT16 : Api.FLOAT;
        image.channels = channels == null ? null : call.texts(channels);
        image.read = image.readMask = (user, plane, x, y, columns, rows, values) -> {
            for (long row = 0; row < rows; row++) {
                copy(plane < 0 ? mask : planes[plane], (int) ((y + row) * width + x), (int) columns, values, row * columns);
            }
            return 0;
        };
        return image;
    }

    private static void copy(Object source, int first, int count, Pointer destination, long place) {
        if (source instanceof byte[]) {
            destination.write(place, (byte[]) source, first, count);
        } else if (source instanceof short[]) {
            destination.write(2 * place, (short[]) source, first, count);
        } else if (source instanceof int[]) {
            destination.write(4 * place, (int[]) source, first, count);
        } else {
            destination.write(4 * place, (float[]) source, first, count);
        }
    }
}
