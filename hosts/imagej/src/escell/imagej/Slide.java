package escell.imagej;

import escell.EscellException;
import escell.Image;
import ij.ImagePlus;
import ij.WindowManager;
import ij.gui.Roi;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;

/** The fields that say which image to look at, and where its cells are. */
final class Slide {
    private static final String NO_MASK = "None: each ROI is a cell";

    final Supplier<Double> grow;
    private final Supplier<String> title, mask, channels, roiFile;
    private final ImagePlus preset;
    private final String presetChannels;

    Slide(Form form) {
        List<String> titles = Arrays.asList(WindowManager.getImageTitles()), masks = new ArrayList<>();
        ImagePlus current = WindowManager.getCurrentImage();
        if (current == null) {
            throw new EscellException("open an image first, or try Plugins > escell > Open Simulated Colon");
        }
        for (String open : titles) { // The mask was often opened last, and is then in front.
            ImagePlus other = WindowManager.getImage(open);
            current = Pixels.count(current) == 1 && sameSize(other, current) && Pixels.count(other) > 1 ? other : current;
        }
        preset = current;
        String presetMask = NO_MASK;
        for (String open : titles) {
            ImagePlus other = WindowManager.getImage(open);
            if (Pixels.count(other) == 1) {
                masks.add(open);
                presetMask = other != preset && sameSize(other, preset) && !form.inMacro() ? open : presetMask;
            }
        }
        masks.add(NO_MASK);
        presetChannels = form.inMacro() ? "" : String.join(", ", Pixels.channelNames(preset));
        title = form.choice("Image", titles, preset.getTitle());
        channels = form.text("Channels (names, with commas)", presetChannels);
        mask = form.choice("Mask of the cells", masks, presetMask);
        grow = form.number("Grow nuclei by (pixels)");
        roiFile = form.file("ROIs (if not in the ROI Manager)");
    }

    ImagePlus shown() {
        return title.get().equals(preset.getTitle()) ? preset : named(title.get());
    }

    boolean hasMask() {
        return !mask.get().equals(NO_MASK);
    }

    List<Roi> rois() {
        return Rois.find(roiFile.get(), shown());
    }

    Image image() {
        ImagePlus shown = shown();
        // Names that were offered for another image are not this one's.
        boolean typed = !channels.get().trim().isEmpty() && (shown == preset || !channels.get().equals(presetChannels));
        List<String> own = Pixels.channelNames(shown), names = typed ? Arrays.asList(channels.get().trim().split("\\s*,\\s*")) : own;
        for (int i = 0; i < Math.min(names.size(), own.size()); i++) { // A recorded macro holds the order of another image.
            if (!own.get(i).equals(names.get(i)) && own.contains(names.get(i))) {
                throw new EscellException("the image gives the name " + names.get(i) + " to another channel; leave Channels empty to use its own: " + own);
            }
        }
        int[] ids = hasMask() ? idsOf(named(mask.get()), shown) : Rois.mask(rois(), shown.getWidth(), shown.getHeight());
        return new Image(shown.getWidth(), shown.getHeight(), Pixels.planes(shown), names.isEmpty() ? null : names, ids);
    }

    private static int[] idsOf(ImagePlus mask, ImagePlus image) {
        if (mask == image || !sameSize(mask, image)) {
            throw new EscellException(mask.getTitle() + " is not a mask of " + image.getTitle() + "; choose a label image of the same size");
        }
        return Pixels.ids(mask);
    }

    private static boolean sameSize(ImagePlus a, ImagePlus b) {
        return a.getWidth() == b.getWidth() && a.getHeight() == b.getHeight();
    }

    private static ImagePlus named(String title) {
        List<String> open = Arrays.asList(WindowManager.getImageTitles());
        if (!open.contains(title)) {
            throw new EscellException("no open image is called " + title + "; the open ones are " + open);
        } else if (open.indexOf(title) != open.lastIndexOf(title)) {
            throw new EscellException("two open images are called " + title + "; rename or close one");
        }
        return WindowManager.getImage(title);
    }
}
