package escell.imagej;

import escell.EscellException;
import ij.Macro;
import ij.gui.GenericDialog;
import java.awt.GraphicsEnvironment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/**
 * A dialog that the macro recorder follows. In a macro the values come from its options, with no GenericDialog, which
 * cannot be made without a display. A field's key is the first word of its label.
 */
final class Form {
    private final String options;
    private final GenericDialog dialog;
    private final List<Runnable> readers = new ArrayList<>();

    Form(String title, String options) {
        this.options = options;
        if (options == null && GraphicsEnvironment.isHeadless()) {
            throw new EscellException("there is no display, so give the options in the macro, as the recorder writes them");
        }
        dialog = options == null ? new GenericDialog(title) : null;
    }

    boolean inMacro() {
        return dialog == null;
    }

    Supplier<String> choice(String label, List<String> items, String preset) {
        return field(label, preset, () -> dialog.addChoice(label, items.toArray(new String[0]), preset), () -> dialog.getNextChoice());
    }

    Supplier<String> text(String label, String preset) {
        return field(label, preset, () -> dialog.addStringField(label, preset, 40), () -> dialog.getNextString());
    }

    Supplier<String> folder(String label, String preset) {
        return field(label, preset, () -> dialog.addDirectoryField(label, preset, 32), () -> dialog.getNextString());
    }

    Supplier<String> file(String label) {
        return field(label, "", () -> dialog.addFileField(label, "", 32), () -> dialog.getNextString());
    }

    Supplier<Double> number(String label) {
        Supplier<String> text = field(label, "0", () -> dialog.addNumericField(label, 0, 0), () -> String.valueOf(dialog.getNextNumber()));
        return () -> {
            try {
                return Double.valueOf(text.get());
            } catch (NumberFormatException notANumber) {
                throw new EscellException(Macro.trimKey(label) + " must be a number, and is " + text.get());
            }
        };
    }

    Supplier<Boolean> checkbox(String label) {
        if (inMacro()) {
            return () -> Arrays.asList(options.replaceAll("=\\[[^\\]]*\\]", "=").split(" ")).contains(Macro.trimKey(label));
        }
        Supplier<String> ticked = field(label, "", () -> dialog.addCheckbox(label, false), () -> String.valueOf(dialog.getNextBoolean()));
        return () -> Boolean.valueOf(ticked.get());
    }

    /** The fields have their values once this returns. */
    void show() {
        if (inMacro()) {
            return;
        }
        dialog.showDialog();
        if (dialog.wasCanceled()) {
            throw new CancellationException();
        }
        readers.forEach(Runnable::run);
    }

    private Supplier<String> field(String label, String preset, Runnable add, Supplier<String> read) {
        AtomicReference<String> value = new AtomicReference<>();
        if (inMacro()) {
            value.set(Macro.getValue(options, label, preset));
        } else {
            add.run();
            readers.add(() -> value.set(read.get()));
        }
        return value::get;
    }
}
