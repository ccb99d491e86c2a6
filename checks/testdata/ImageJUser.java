import ij.IJ;
import ij.ImageJ;
import ij.ImagePlus;
import ij.WindowManager;
import ij.gui.GenericDialog;
import ij.measure.ResultsTable;
import ij.plugin.frame.Recorder;
import ij.plugin.frame.RoiManager;
import java.awt.Rectangle;
import java.awt.Robot;
import java.awt.TextField;
import java.awt.Toolkit;
import java.awt.Window;
import java.awt.event.ActionEvent;
import java.awt.event.KeyEvent;
import java.io.File;
import java.util.Arrays;
import java.util.function.BooleanSupplier;
import javax.imageio.ImageIO;

/** Trains from ImageJ's menu, with the ROIs of rois.zip in the ROI Manager, and prints the macro that was recorded. */
public class ImageJUser {
    static Robot robot;

    public static void main(String[] args) {
        try {
            robot = new Robot();
            use();
            System.exit(0);
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }

    static void use() throws Exception {
        new ImageJ(ImageJ.EMBEDDED);
        IJ.redirectErrorMessages(); // An error's dialog would wait for ever.
        IJ.run("Open Simulated Colon");
        ImagePlus tissue = WindowManager.getImage("simulated-colon");
        RoiManager.getRoiManager().runCommand("Open", new File("rois.zip").getAbsolutePath());
        Recorder recorder = new Recorder();

        train("cancelled");
        await(() -> {
            IJ.setKeyDown(KeyEvent.VK_ESCAPE);
            return Thread.getAllStackTraces().keySet().stream().noneMatch(thread -> thread.getName().startsWith("Train on"));
        });
        if (new File("cancelled").exists() || tissue.getOverlay() != null) {
            throw new AssertionError("Escape did not cancel the training");
        }
        IJ.setKeyUp(IJ.ALL_KEYS);

        train("run");
        await(() -> ResultsTable.getResultsTable().size() > 0 && recorder.getText().contains("/run"));
        tissue.getWindow().toFront();
        WindowManager.getWindow("Results").setBounds(700, 450, 560, 300);
        WindowManager.getWindow("Results").toFront();
        screenshot("trained");
        System.out.println(recorder.getText());
    }

    static void train(String run) throws Exception {
        IJ.doCommand("Train on ROI Groups...");
        await(() -> dialog() != null);
        GenericDialog dialog = dialog();
        ((TextField) dialog.getStringFields().get(2)).setText("1=T cell, 2=B cell, 3=Macrophage, 4=Épithélium, 5=Other");
        ((TextField) dialog.getStringFields().get(3)).setText(new File(run).getAbsolutePath());
        screenshot("dialog");
        // With no window manager a dialog may misreport its place, so OK is pressed by its event and not by the mouse.
        Toolkit.getDefaultToolkit().getSystemEventQueue().postEvent(new ActionEvent(dialog.getButtons()[0], ActionEvent.ACTION_PERFORMED, "OK"));
        await(() -> !dialog.isShowing());
    }

    static GenericDialog dialog() {
        return (GenericDialog) Arrays.stream(Window.getWindows()).filter(w -> w instanceof GenericDialog && w.isShowing()).findAny().orElse(null);
    }

    static void await(BooleanSupplier condition) throws Exception {
        for (long end = System.nanoTime() + 120_000_000_000L; !condition.getAsBoolean(); Thread.sleep(5)) {
            if (System.nanoTime() > end) {
                screenshot("failed");
                throw new AssertionError("ImageJ did not respond");
            }
        }
    }

    static void screenshot(String name) throws Exception {
        robot.waitForIdle();
        robot.delay(300);
        ImageIO.write(robot.createScreenCapture(new Rectangle(Toolkit.getDefaultToolkit().getScreenSize())), "png", new File(name + ".png"));
    }
}
