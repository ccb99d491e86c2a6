package escell;

import com.sun.jna.Pointer;
import escell.internal.Api;
import java.io.File;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** What to train on, and how. */
public final class Training {
    private static final String LABEL = "label";

    private final Table table;
    private final Map<String, Object> settings = new LinkedHashMap<>();
    private String[] labels;
    private File out;
    private boolean force;

    public Training(Table table) {
        this.table = table;
    }

    /** Gives each cell's class, or null for an unlabelled cell. Without labels, the model invents a vocabulary. */
    public Training labels(String[] labels) {
        if (labels.length != table.size()) {
            throw new EscellException("there are " + labels.length + " labels for " + table.size() + " cells");
        }
        this.labels = labels.clone();
        return set("table.label", LABEL);
    }

    /** Sets a key of a settings file, such as "seed" or "training.steps", to a number, a boolean, a text or a list. */
    public Training set(String key, Object value) {
        settings.put(key, value);
        return this;
    }

    /** Has a run folder written, with each cell's symbol and the report. An earlier run there is replaced only with force. */
    public Training out(File folder, boolean force) {
        this.out = folder;
        this.force = force;
        return this;
    }

    public Model run(Progress progress) {
        try (Call call = new Call()) {
            Api.Column[] columns = columns(call);
            Api.Training request = new Api.Training();
            request.columns = columns[0].getPointer();
            request.columnCount = columns.length;
            request.cells = table.size();
            request.settings = call.text(json(settings));
            request.out = call.text(out);
            request.force = force ? 1 : 0;
            request.progress = call.progress(progress);
            long handle = call.api.escell_train(request, call.error, Call.ERROR_SIZE);
            call.check(handle != 0);
            return new Model(handle);
        }
    }

    private Api.Column[] columns(Call call) {
        int width = table.features.size(), cells = table.size();
        Api.Column[] columns = call.keep((Api.Column[]) new Api.Column().toArray(3 + width + (labels == null ? 0 : 1)));
        Pointer ids = call.allocate(8L * cells), values = call.floats(table.values);
        ids.write(0, table.ids, 0, cells);
        fill(columns[0], call.text("cell"), Api.INT64, ids, 0);
        fill(columns[1], call.text("x"), Api.FLOAT, call.floats(table.x), 0);
        fill(columns[2], call.text("y"), Api.FLOAT, call.floats(table.y), 0);
        for (int i = 0; i < width; i++) {
            fill(columns[3 + i], call.text(table.features.get(i)), Api.FLOAT, values.share(4L * i), 4L * width);
        }
        if (labels != null) {
            Map<String, Integer> classes = new LinkedHashMap<>();
            Pointer codes = call.allocate(4L * cells);
            for (int i = 0; i < cells; i++) {
                codes.setInt(4L * i, labels[i] == null ? -1 : classes.computeIfAbsent(labels[i], name -> classes.size()));
            }
            Api.Column column = columns[3 + width];
            column.texts = call.texts(new ArrayList<>(classes.keySet()));
            column.textCount = classes.size();
            fill(column, call.text(LABEL), Api.TEXT, codes, 0);
        }
        return columns;
    }

    private static void fill(Api.Column column, Pointer name, int type, Pointer data, long stride) {
        column.name = name;
        column.type = type;
        column.data = data;
        column.stride = stride;
        column.write();
    }

    private static String json(Object value) {
        if (value instanceof Number || value instanceof Boolean) {
            return value.toString();
        } else if (value instanceof Map) {
            StringJoiner object = new StringJoiner(",", "{", "}");
            ((Map<?, ?>) value).forEach((key, member) -> object.add(json(key) + ":" + json(member)));
            return object.toString();
        } else if (value instanceof List) {
            StringJoiner array = new StringJoiner(",", "[", "]");
            ((List<?>) value).forEach(member -> array.add(json(member)));
            return array.toString();
        }
        StringBuilder text = new StringBuilder("\"");
        value.toString().chars().forEach(c -> text.append(c < ' ' || c == '"' || c == '\\' ? String.format("\\u%04x", c) : String.valueOf((char) c)));
        return text.append('"').toString();
    }
}
