package escell;

import com.sun.jna.Pointer;
import com.sun.jna.ptr.LongByReference;
import com.sun.jna.ptr.PointerByReference;
import escell.internal.Api;
import java.io.File;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** A trained sender, from {@link Training#run} or {@link #open}. It can be shared between threads. */
public final class Model implements AutoCloseable {
    public final List<String> features;
    public final List<Word> lexicon;
    /** The JSON of escell_describe, with the run's settings and figures. */
    public final String description;
    private final long handle;

    Model(long handle) {
        Api api = Call.api();
        List<String> names = new ArrayList<>();
        for (long i = 0; i < api.escell_feature_count(handle); i++) {
            names.add(text(api.escell_feature(handle, i)));
        }
        List<Word> words = new ArrayList<>();
        for (long i = 0; i < api.escell_lexicon_size(handle); i++) {
            words.add(new Word(text(api.escell_word(handle, i)), text(api.escell_phenotype(handle, i)), text(api.escell_gloss(handle, i))));
        }
        this.handle = handle;
        features = Collections.unmodifiableList(names);
        lexicon = Collections.unmodifiableList(words);
        description = text(api.escell_describe(handle));
    }

    /** Loads a run folder, or its sender.onnx. */
    public static Model open(File path) {
        try (Call call = new Call()) {
            long handle = call.api.escell_open(call.text(path), call.error, Call.ERROR_SIZE);
            call.check(handle != 0);
            return new Model(handle);
        }
    }

    /** Finds the features among the table's by name, corrects the sample's staining, and names each cell. The table is only read. */
    public Naming name(Table table) {
        int width = features.size(), theirs = table.features.size(), cells = table.size();
        try (Call call = new Call()) {
            long[] places = new long[width];
            call.check(call.api.escell_match(handle, call.texts(table.features), theirs, places, call.error, Call.ERROR_SIZE) == 0);
            float[] values = new float[cells * width];
            for (int i = 0; i < values.length; i++) {
                values[i] = table.values[i / width * theirs + (int) places[i % width]];
            }
            Naming naming = new Naming(table.ids, table.x, table.y);
            float[] correction = new float[6 * width];
            call.check(call.api.escell_correct(handle, values, cells, correction, call.error, Call.ERROR_SIZE) == 0);
            for (int i = 0; i < width; i++) {
                if (correction[6 * i] != 1 || correction[6 * i + 1] != 1 || correction[6 * i + 2] != 0) {
                    naming.corrections.put(features.get(i), correction[6 * i + 5]);
                }
            }
            call.check(call.api.escell_name(handle, values, cells, naming.entries, naming.confidence, call.error, Call.ERROR_SIZE) == 0);
            return naming;
        }
    }

    /** Names an image's cells, by rising id. Grow is as in {@link Image#measure}; a model of pixels takes none, and lists no corrections. */
    public Naming name(Image image, double grow, Progress progress) {
        if (Call.api().escell_patch_size(handle) == 0) {
            return name(image.measure(handle, grow, progress));
        }
        try (Call call = new Call()) {
            PointerByReference found = new PointerByReference();
            LongByReference count = new LongByReference();
            call.check(call.api.escell_name_image(handle, image.describe(call), 0, call.progress(progress), null, found, count, call.error, Call.ERROR_SIZE) == 0);
            int cells = (int) count.getValue();
            Naming naming = new Naming(new long[cells], new float[cells], new float[cells]);
            for (int i = 0; i < cells; i++) {
                Pointer cell = found.getValue().share(32L * i); // an escell_cell
                naming.ids[i] = cell.getLong(0);
                naming.entries[i] = cell.getLong(8);
                naming.x[i] = cell.getFloat(16);
                naming.y[i] = cell.getFloat(20);
                naming.confidence[i] = cell.getFloat(24);
            }
            call.api.escell_free(found.getValue());
            return naming;
        }
    }

    /** Writes a run folder with its report. An earlier run there is replaced only with force. */
    public void save(File folder, boolean force) {
        try (Call call = new Call()) {
            call.check(call.api.escell_save(handle, call.text(folder), force ? 1 : 0, call.error, Call.ERROR_SIZE) == 0);
        }
    }

    @Override
    public void close() {
        Call.api().escell_close(handle);
    }

    private static String text(Pointer pointer) {
        return pointer.getString(0, "UTF-8");
    }
}
