package escell.imagej;

import escell.EscellException;
import escell.Progress;
import ij.IJ;
import ij.Macro;
import ij.macro.Interpreter;
import ij.plugin.PlugIn;
import java.awt.GraphicsEnvironment;
import java.util.concurrent.CancellationException;

/** What the commands share: progress, Escape, and the showing of errors. */
abstract class Command implements PlugIn {
    /** Whether any command has failed or been cancelled. */
    static volatile boolean stopped;

    /** The options are a macro's, or null to ask the user. */
    abstract void perform(String options);

    @Override
    public final void run(String argument) {
        IJ.resetEscape();
        try {
            perform(Macro.getOptions());
        } catch (CancellationException cancelled) {
            IJ.showStatus("escell was cancelled");
            stopMacro();
        } catch (EscellException refusal) {
            fail(refusal.getMessage().replace("replace it with `force`", "tick Replace").replace("with `channels`", "under Channels").replace("`", ""));
        } catch (RuntimeException | OutOfMemoryError fault) { // ImageJ would show it, and let the macro go on.
            IJ.handleException(fault);
            stopMacro();
        } finally {
            IJ.showProgress(1.0);
        }
    }

    private static void fail(String message) {
        if (GraphicsEnvironment.isHeadless()) { // A macro's error is a dialog.
            IJ.log("escell: " + message);
            stopMacro();
        } else {
            IJ.error("escell", message.replaceAll("(.{70,}?) ", "$1\n"));
        }
    }

    private static void stopMacro() {
        stopped = true;
        if (Macro.getOptions() != null) {
            Interpreter.abort();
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
