package escell.imagej;

import escell.EscellException;
import escell.Image;
import escell.Model;
import escell.Table;
import escell.Training;
import ij.IJ;
import ij.Prefs;
import ij.gui.Roi;
import java.io.File;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Trains on the cells that the ROIs' groups mark, saves the run, and labels the slide. */
public final class Train extends Command {
    @Override
    void perform(String options) {
        Form form = new Form("Train on ROI Groups", options);
        Slide slide = new Slide(form);
        Supplier<String> classes = form.text("Classes (group=name, with commas)", form.inMacro() ? "" : suggest(Rois.find("", IJ.getImage())));
        Supplier<String> run = form.folder("Run folder to write", form.inMacro() ? "" : Prefs.get(Label.LAST_RUN, IJ.getDirectory("home") + "escell-run"));
        Supplier<Boolean> replace = form.checkbox("Replace an earlier run there");
        Supplier<String> earlier = form.folder("Continue from a run (optional)", "");
        form.show();

        Map<Integer, String> names = parse(classes.get());
        List<Roi> rois = slide.rois();
        if (rois.stream().mapToInt(Roi::getGroup).filter(group -> group > 0).distinct().count() < 2) {
            throw new EscellException("mark cells of at least two classes: add ROIs to the ROI Manager, and give each class's a Group under Properties");
        }
        File folder = Label.runAt(run.get());
        Image image = slide.image();
        Table table = image.measure(slide.grow.get(), progress("Measuring"));
        int[] groups = Rois.groups(rois, !slide.hasMask(), image, table);
        String[] labels = Arrays.stream(groups).mapToObj(group -> group == 0 ? null : names.getOrDefault(group, nameOf(group))).toArray(String[]::new);
        // From few labels, the means alone give a better model than all the statistics do.
        Training training = new Training(table).labels(labels).set("table.features", Arrays.asList("area", "* mean"));
        training.set("test_fraction", 0).out(folder, replace.get());
        if (!earlier.get().trim().isEmpty()) {
            training.set("from", Label.runAt(earlier.get()));
        }
        File checkpoint = new File(folder + ".checkpoint");
        boolean unfinished = checkpoint.exists();
        try (Model model = training.run(progress("Training"))) {
            Prefs.set(Label.LAST_RUN, folder.getPath());
            IJ.log("escell trained on " + Arrays.stream(groups).filter(group -> group > 0).count() + " cells. See " + new File(folder, "report.html"));
            Results.show(slide.shown(), image, model.lexicon, model.name(table));
        } catch (CancellationException cancelled) {
            if (!unfinished) {
                checkpoint.delete(); // ImageJ does not resume, and the file would bar the next training.
            }
            throw cancelled;
        }
    }

    private static String nameOf(int group) {
        return Roi.getGroupName(group) == null ? "Group " + group : Roi.getGroupName(group);
    }

    private static String suggest(List<Roi> rois) {
        return rois.stream().map(Roi::getGroup).filter(group -> group > 0).distinct().sorted()
                .map(group -> group + "=" + nameOf(group)).collect(Collectors.joining(", "));
    }

    private static Map<Integer, String> parse(String classes) {
        Map<Integer, String> names = new HashMap<>();
        for (String entry : classes.trim().isEmpty() ? new String[0] : classes.split(",")) {
            String[] parts = entry.trim().split("\\s*=\\s*", 2);
            if (parts.length < 2 || !parts[0].matches("\\d{1,3}") || parts[1].isEmpty() || names.put(Integer.valueOf(parts[0]), parts[1]) != null) {
                throw new EscellException("cannot read the class \"" + entry.trim() + "\"; name each group once, as in 1=T cell, 2=B cell");
            }
        }
        return names;
    }
}
