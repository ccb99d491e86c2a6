package escell.imagej;

import escell.EscellException;
import escell.Image;
import escell.Model;
import ij.Prefs;
import java.io.File;
import java.util.function.Supplier;

/** Labels a slide's cells with a saved run. */
public final class Label extends Command {
    /** The key of the preference that holds the run that was last used. */
    static final String LAST_RUN = "escell.run";

    @Override
    void perform(String options) {
        Form form = new Form("Label Slide", options);
        Slide slide = new Slide(form);
        Supplier<String> run = form.folder("Run folder", form.inMacro() ? "" : Prefs.get(LAST_RUN, ""));
        form.show();
        try (Model model = Model.open(runAt(run.get()))) {
            Prefs.set(LAST_RUN, run.get());
            Image image = slide.image();
            Results.show(slide.shown(), image, model.lexicon, model.name(image, slide.grow.get(), progress("Labelling")));
        }
    }

    static File runAt(String path) {
        if (path.trim().isEmpty()) {
            throw new EscellException("name the run's folder");
        }
        return new File(path.trim()).getAbsoluteFile();
    }
}
