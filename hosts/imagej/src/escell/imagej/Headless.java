package escell.imagej;

import ij.IJ;
import ij.Macro;
import ij.Menus;
import ij.macro.Interpreter;
import java.awt.HeadlessException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Map;

/** Runs a macro in plain ImageJ with no display. ImageJ finds its commands by building its menus, which needs one. */
public final class Headless {
    private Headless() {}

    public static void main(String[] args) throws IOException {
        if (args.length < 1 || args.length > 2) {
            System.err.println("give a macro's file, and its argument if it takes one");
            System.exit(2);
        }
        String macro = new String(Files.readAllBytes(Paths.get(args[0])), StandardCharsets.UTF_8);
        System.setProperty("java.awt.headless", "true");
        addCommands();
        Interpreter.batchMode = true;
        try {
            new Interpreter().run(macro, args.length > 1 ? args[1] : null);
        } catch (RuntimeException stopped) {
            if (!Macro.MACRO_CANCELED.equals(stopped.getMessage())) {
                stopped.printStackTrace();
            }
            System.exit(1);
        }
        System.exit(Command.stopped ? 1 : 0);
    }

    @SuppressWarnings("unchecked")
    private static void addCommands() {
        try {
            IJ.run("List Commands");
        } catch (HeadlessException expected) {
            // ImageJ has made its table of commands by now, and will not try the menus again.
        }
        Map<String, String> commands = Menus.getCommands();
        commands.put("Results...", "ij.plugin.MeasurementsWriter");
        commands.put("Train on ROI Groups...", Train.class.getName());
        commands.put("Label Slide...", Label.class.getName());
        commands.put("Open Simulated Colon", Sample.class.getName());
    }
}
