import escell.Image;
import escell.Model;
import escell.Naming;
import escell.Table;
import escell.Training;
import java.io.File;
import java.util.Map;
import java.util.TreeMap;

/** Trains on a few annotated cells of one simulated slide, and counts the phenotypes of another. */
public class Main {
    public static void main(String[] args) {
        File run = new File(args[0]);
        Table cells = Image.simulate(0).measure(0, null);
        Training training = new Training(cells).labels(annotations(cells)).set("seed", 1).out(run, false);
        training.run((step, steps) -> !Thread.interrupted()).close();

        try (Model model = Model.open(run)) {
            Naming naming = model.name(Image.simulate(1), 0, null);
            Map<String, Integer> counts = new TreeMap<>();
            for (long entry : naming.entries) {
                counts.merge(entry < 0 ? "" : model.lexicon.get((int) entry).phenotype, 1, Integer::sum);
            }
            counts.forEach((phenotype, count) -> System.out.println(phenotype + "\t" + count));
        }
    }

    /** Stands in for a user's annotations: of every fifth cell, whether its CD3 is above twice the mean. */
    private static String[] annotations(Table cells) {
        int width = cells.features.size(), cd3 = cells.features.indexOf("CD3 mean");
        double mean = 0;
        for (int i = 0; i < cells.size(); i++) {
            mean += cells.values[i * width + cd3] / cells.size();
        }
        String[] labels = new String[cells.size()];
        for (int i = 0; i < labels.length; i += 5) {
            labels[i] = cells.values[i * width + cd3] > 2 * mean ? "T cell" : "Other";
        }
        return labels;
    }
}
