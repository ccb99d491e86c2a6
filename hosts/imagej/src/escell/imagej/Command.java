package escell.imagej;

import escell.EscellException;
import escell.Progress;
import ij.IJ;
import ij.Macro;
import ij.plugin.PlugIn;
import java.util.concurrent.CancellationException;

/** What the commands share: progress, Escape, and the showing of errors. */
abstract class Command implements PlugIn {
    /** The options are a macro's, or null to ask the user. */
    abstract void perform(String options);

    @Override
    public final void run(String argument) {
        IJ.resetEscape();
        try {
            perform(Macro.getOptions());
        } catch (CancellationException cancelled) {
            IJ.showStatus("escell was cancelled");
            Macro.abort();
        } catch (EscellException refusal) {
            String message = refusal.getMessage().replace("`force`", "Replace").replace("`", "");
            IJ.error("escell", message.replaceAll("(.{70,}?) ", "$1\n"));
        } finally {
            IJ.showProgress(1.0);
        }
    }

    static Progress progress(String title) {
        return (done, total) -> {
            IJ.showStatus(title + " (Escape cancels)");
            IJ.showProgress((double) done / (total + 1));
            return !IJ.escapePressed();
        };
    }
}
