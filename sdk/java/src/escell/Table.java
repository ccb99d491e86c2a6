package escell;

import java.util.List;

/** The measurements of one sample's cells. */
public final class Table {
    public final List<String> features;
    /** A row of raw values for each cell, in the order of the features. NaN is a missing value. */
    public final float[] values;
    public final long[] ids;
    /** The cells' positions; for a measured image, the mean column and row of their pixels, from 0. */
    public final float[] x, y;

    public Table(List<String> features, float[] values, long[] ids, float[] x, float[] y) {
        if (values.length != (long) ids.length * features.size() || x.length != ids.length || y.length != ids.length) {
            throw new EscellException("each of the " + ids.length + " cells needs an x, a y and " + features.size() + " values");
        }
        this.features = features;
        this.values = values;
        this.ids = ids;
        this.x = x;
        this.y = y;
    }

    public int size() {
        return ids.length;
    }
}
