package escell;

/** Follows a long call, ten times a second and on the caller's thread. Wherever one is taken, it may be null. */
@FunctionalInterface
public interface Progress {
    /** Returns false to end the call with a CancellationException. The total is 0 until the main work begins. */
    boolean proceed(long done, long total);
}
