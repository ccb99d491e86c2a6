package escell;

import java.util.LinkedHashMap;
import java.util.Map;

/** What a model says of some cells. */
public final class Naming {
    public final long[] ids;
    public final float[] x, y;
    /** Each cell's place in the model's lexicon, or -1 for a cell with no measurement. */
    public final long[] entries;
    /** The probability that the entry's phenotype is right. */
    public final float[] confidence;
    /** Each feature whose staining was corrected, with the factor by which its brightest cells were multiplied. */
    public final Map<String, Float> corrections = new LinkedHashMap<>();

    Naming(long[] ids, float[] x, float[] y) {
        this.ids = ids;
        this.x = x;
        this.y = y;
        entries = new long[ids.length];
        confidence = new float[ids.length];
    }
}
