package escell;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import escell.internal.Api;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CancellationException;

/** One use of the C library: the memory and callbacks that it is given, and its error. */
final class Call implements AutoCloseable {
    static final int ERROR_SIZE = 4096;
    private static Api loaded;

    final Api api = api();
    final byte[] error = new byte[ERROR_SIZE];
    private final List<Long> blocks = new ArrayList<>();
    private final List<Object> kept = new ArrayList<>();
    private RuntimeException stopped;

    static synchronized Api api() {
        if (loaded == null) {
            try {
                loaded = Native.load(Native.extractFromResourcePath("escell", Api.class.getClassLoader()).getAbsolutePath(), Api.class);
            } catch (IOException | UnsatisfiedLinkError cause) {
                String system = System.getProperty("os.name") + " on " + System.getProperty("os.arch");
                throw new EscellException("this jar of escell does not run on " + system + "; build it there (" + cause.getMessage() + ")");
            }
        }
        return loaded;
    }

    /** Throws the library's error, or whatever a callback stopped it with, unless the call went well. */
    void check(boolean succeeded) {
        if (succeeded) {
            return;
        }
        throw stopped != null ? stopped : new EscellException(Native.toString(error, "UTF-8"));
    }

    /** Keeps an object that C points to from the garbage collector. */
    <T> T keep(T value) {
        kept.add(value);
        return value;
    }

    Api.Progress progress(Progress listener) {
        return listener == null ? null : keep((Api.Progress) (user, done, total, loss) -> {
            try {
                if (!listener.proceed(done, total)) {
                    stopped = new CancellationException("escell was cancelled");
                }
            } catch (RuntimeException thrown) {
                stopped = thrown;
            }
            return stopped == null ? 0 : 1;
        });
    }

    Pointer allocate(long bytes) {
        long address = Native.malloc(bytes + 1);
        if (address == 0) {
            throw new OutOfMemoryError("escell needs " + bytes + " more bytes");
        }
        blocks.add(address);
        return new Pointer(address);
    }

    Pointer text(Object value) {
        if (value == null) {
            return null;
        }
        byte[] bytes = (value + "\0").getBytes(StandardCharsets.UTF_8);
        Pointer text = allocate(bytes.length);
        text.write(0, bytes, 0, bytes.length);
        return text;
    }

    Pointer texts(List<String> values) {
        Pointer list = allocate(8L * values.size());
        for (int i = 0; i < values.size(); i++) {
            list.setPointer(8L * i, text(values.get(i)));
        }
        return list;
    }

    Pointer floats(float[] values) {
        Pointer copy = allocate(4L * values.length);
        copy.write(0, values, 0, values.length);
        return copy;
    }

    /** Reads a list of strings that ends in a null pointer. */
    static List<String> read(Pointer list) {
        return Arrays.asList(list.getStringArray(0, "UTF-8"));
    }

    @Override
    public void close() {
        blocks.forEach(Native::free);
        kept.clear();
    }
}
