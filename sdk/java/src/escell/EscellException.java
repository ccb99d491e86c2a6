package escell;

/** What escell refuses. The message gives the reason, and can be shown as it is. */
public final class EscellException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public EscellException(String message) {
        super(message);
    }
}
