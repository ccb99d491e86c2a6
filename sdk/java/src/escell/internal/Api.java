package escell.internal;

import com.sun.jna.Callback;
import com.sun.jna.Library;
import com.sun.jna.Pointer;
import com.sun.jna.Structure;
import com.sun.jna.Structure.FieldOrder;
import com.sun.jna.ptr.LongByReference;
import com.sun.jna.ptr.PointerByReference;

/** The C library as escell.h declares it, on a 64-bit system. It is public only because JNA needs that. */
public interface Api extends Library {
    int FLOAT = 0, INT64 = 2, TEXT = 3, UINT8 = 4, UINT16 = 5;

    long escell_open(Pointer path, byte[] error, long size);
    void escell_close(long model);
    long escell_train(Training training, byte[] error, long size);
    int escell_save(long model, Pointer folder, int force, byte[] error, long size);

    int escell_match(long model, Pointer names, long count, long[] places, byte[] error, long size);
    int escell_correct(long model, float[] features, long cells, float[] correction, byte[] error, long size);
    int escell_name(long model, float[] features, long cells, long[] entries, float[] confidence, byte[] error, long size);
    int escell_name_image(long model, Image image, int flags, Progress progress, Pointer user, PointerByReference cells,
            LongByReference count, byte[] error, long size);
    void escell_free(Pointer cells);

    long escell_feature_count(long model);
    Pointer escell_feature(long model, long index);
    long escell_patch_size(long model);
    long escell_lexicon_size(long model);
    Pointer escell_word(long model, long entry);
    Pointer escell_phenotype(long model, long entry);
    Pointer escell_gloss(long model, long entry);
    Pointer escell_describe(long model);

    Measurements escell_measure(Image image, Measuring options, byte[] error, long size);
    Pointer escell_channels(Pointer path, byte[] error, long size);
    Simulation escell_simulate(long seed, byte[] error, long size);
    void escell_release(Pointer result);
    int escell_colours(int[] classes, long count, int[] rgb, byte[] error, long size);

    interface Progress extends Callback {
        int invoke(Pointer user, long done, long total, double loss);
    }

    interface Read extends Callback {
        int invoke(Pointer user, int plane, long x, long y, long width, long height, Pointer values);
    }

    @FieldOrder({"width", "height", "planes", "planeCount", "type", "channels", "mask", "pixelSize", "read", "readMask",
        "user", "blockWidth", "blockHeight"})
    class Image extends Structure {
        public long width, height, planeCount, blockWidth, blockHeight;
        public Pointer planes, channels, mask, user;
        public int type;
        public double pixelSize;
        public Read read, readMask;
    }

    @FieldOrder({"model", "nuclei", "grow", "threads", "progress", "user"})
    class Measuring extends Structure {
        public long model;
        public Pointer nuclei, user;
        public double grow;
        public int threads;
        public Progress progress;
    }

    @FieldOrder({"cells", "featureCount", "features", "ids", "x", "y", "values"})
    class Measurements extends Structure {
        public long cells, featureCount;
        public Pointer features, ids, x, y, values;
    }

    @FieldOrder({"image", "cells", "classes"})
    class Simulation extends Structure {
        public Image image;
        public long cells;
        public Pointer classes;
    }

    @FieldOrder({"name", "type", "data", "stride", "texts", "textCount"})
    class Column extends Structure {
        public Pointer name, data, texts;
        public int type;
        public long stride, textCount;
    }

    @FieldOrder({"columns", "columnCount", "cells", "path", "image", "cellTypes", "settings", "out", "force", "resume",
        "threads", "progress", "user"})
    class Training extends Structure {
        public Pointer columns, path, image, cellTypes, settings, out, user;
        public long columnCount, cells;
        public int force, resume, threads;
        public Progress progress;
    }
}
