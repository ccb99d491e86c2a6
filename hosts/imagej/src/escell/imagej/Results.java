package escell.imagej;

import escell.Colours;
import escell.Image;
import escell.Naming;
import escell.Word;
import ij.IJ;
import ij.ImagePlus;
import ij.gui.ImageRoi;
import ij.gui.Overlay;
import ij.gui.Roi;
import ij.gui.TextRoi;
import ij.measure.ResultsTable;
import ij.plugin.filter.Analyzer;
import ij.process.ColorProcessor;
import java.awt.Color;
import java.awt.Font;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Shows what a model says of a slide: an overlay with its legend, and the Results table. */
final class Results {
    /** The name of the overlay's parts that are escell's. */
    private static final String NAME = "escell";

    private Results() {}

    static void show(ImagePlus shown, Image image, List<Word> lexicon, Naming naming) {
        List<String> phenotypes = lexicon.stream().map(Results::phenotypeOf).distinct().collect(Collectors.toList());
        int[] colours = Colours.of(IntStream.range(0, phenotypes.size()).toArray());
        int[] classOfEntry = lexicon.stream().mapToInt(word -> phenotypes.indexOf(phenotypeOf(word))).toArray();
        int[] counts = new int[colours.length], cellColours = new int[naming.ids.length];
        for (int cell = 0; cell < cellColours.length; cell++) {
            if (naming.entries[cell] >= 0) {
                int phenotype = classOfEntry[(int) naming.entries[cell]];
                counts[phenotype]++;
                cellColours[cell] = colours[phenotype];
            }
        }
        Overlay overlay = new Overlay();
        overlay.add(paint(image, naming.ids, cellColours), NAME);
        int size = Math.max(12, Math.max(image.width, image.height) / 70), top = 0;
        for (int i = 0; i < counts.length; i++) {
            if (counts[i] > 0) {
                Roi line = legend(String.format(Locale.ROOT, " %s: %d ", phenotypes.get(i), counts[i]), new Color(colours[i]), top, size);
                overlay.add(line, NAME);
                top += size * 4 / 3;
            }
        }
        usersOverlay(shown).forEach(overlay::add);
        shown.setOverlay(overlay);
        tabulate(lexicon, naming);
        naming.corrections.forEach((feature, factor) -> IJ.log(String.format(Locale.ROOT, "escell corrected the staining of %s by %.3g", feature, factor)));
        IJ.showStatus("escell labelled " + naming.ids.length + " cells");
    }

    /** Returns the parts of an image's overlay that are not escell's. */
    static List<Roi> usersOverlay(ImagePlus image) {
        List<Roi> rois = new ArrayList<>(Arrays.asList(image.getOverlay() == null ? new Roi[0] : image.getOverlay().toArray()));
        rois.removeIf(roi -> NAME.equals(roi.getName()));
        return rois;
    }

    private static String phenotypeOf(Word word) {
        return word.phenotype.isEmpty() ? word.word : word.phenotype;
    }

    /** One picture stays quick where a ROI for each of 100,000 cells would not. A gap parts cells that touch. */
    private static Roi paint(Image image, long[] ids, int[] colours) {
        int[] mask = image.mask, rgb = new int[mask.length];
        for (int i = 0, cell = -1; i < mask.length; i++) {
            if (i == 0 || mask[i] != mask[i - 1]) {
                cell = Arrays.binarySearch(ids, mask[i]);
            } else if (cell >= 0 && (i < image.width || mask[i] == mask[i - image.width])) {
                rgb[i] = colours[cell];
            }
        }
        ImageRoi picture = new ImageRoi(0, 0, new ColorProcessor(image.width, image.height, rgb));
        picture.setZeroTransparent(true);
        picture.setOpacity(0.65);
        return picture;
    }

    private static Roi legend(String text, Color colour, int top, int size) {
        TextRoi line = new TextRoi(0, top, text, new Font(Font.SANS_SERIF, Font.BOLD, size));
        line.setStrokeColor(colour.getRed() + 2 * colour.getGreen() > 450 ? Color.BLACK : Color.WHITE);
        line.setFillColor(colour);
        return line;
    }

    private static void tabulate(List<Word> lexicon, Naming naming) {
        if (!Analyzer.resetCounter()) { // It offers to save earlier measurements, and the user may cancel.
            return;
        }
        ResultsTable table = Analyzer.getResultsTable();
        for (int cell = 0; cell < naming.ids.length; cell++) {
            Word word = naming.entries[cell] < 0 ? null : lexicon.get((int) naming.entries[cell]);
            table.incrementCounter();
            table.addValue("Cell", naming.ids[cell]);
            table.addValue("X", naming.x[cell]);
            table.addValue("Y", naming.y[cell]);
            table.addValue("Phenotype", word == null ? "" : asText(word.phenotype));
            table.addValue("Word", word == null ? "" : asText(word.word));
            table.addValue("Gloss", word == null ? "" : asText(word.gloss));
            table.addValue("Confidence", naming.confidence[cell]);
        }
        table.show("Results");
    }

    /** Keeps a spreadsheet from taking a name for a formula. */
    private static String asText(String name) {
        return !name.isEmpty() && "=+-@".indexOf(name.charAt(0)) >= 0 ? "'" + name : name;
    }
}
