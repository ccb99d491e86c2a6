package escell;

/** Colours that colour-blind readers can tell apart. */
public final class Colours {
    private Colours() {}

    /** Returns 0xRRGGBB for each item: a hue for each class, counted from 0, and shades of it for the items that share one. */
    public static int[] of(int... classes) {
        int[] rgb = new int[classes.length];
        try (Call call = new Call()) {
            call.check(call.api.escell_colours(classes, classes.length, rgb, call.error, Call.ERROR_SIZE) == 0);
        }
        return rgb;
    }
}
