package escell.imagej;

import escell.Image;
import ij.CompositeImage;
import ij.IJ;
import ij.ImagePlus;
import ij.ImageStack;
import ij.process.FloatProcessor;
import ij.process.LUT;
import java.awt.Color;

/** Opens a simulated tissue and its mask, to try the commands on. */
public final class Sample extends Command {
    private static final Color[] COLOURS = {Color.BLUE, Color.GREEN, Color.MAGENTA, Color.YELLOW, Color.CYAN};

    @Override
    void perform(String options) {
        Image image = Image.simulate(0);
        new ImagePlus("simulated-mask", new FloatProcessor(image.width, image.height, image.mask)).show();
        ImageStack stack = new ImageStack(image.width, image.height);
        for (int i = 0; i < image.planes.length; i++) {
            stack.addSlice(image.channels.get(i), image.planes[i]);
        }
        CompositeImage tissue = new CompositeImage(new ImagePlus("simulated-colon", stack), IJ.COMPOSITE);
        for (int i = image.planes.length; i > 0; i--) {
            LUT lut = LUT.createLutFromColor(COLOURS[(i - 1) % COLOURS.length]);
            lut.max = 0.6 * stack.getProcessor(i).getStats().max;
            tissue.setChannelLut(lut, i);
        }
        tissue.show();
    }
}
