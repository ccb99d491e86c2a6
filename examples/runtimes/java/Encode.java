// Prints each cell's symbol with onnxruntime for Java.
//
//     java -cp onnxruntime.jar:gson.jar Encode.java sender.onnx cells.csv
//
// The table has a header, and no quoted cells.
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import com.google.gson.Gson;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

public class Encode {
    public static void main(String[] args) throws Exception {
        List<String> lines = Files.readAllLines(Path.of(args[1]));
        List<String> header = List.of(lines.get(0).split(","));

        var environment = OrtEnvironment.getEnvironment();
        try (var session = environment.createSession(args[0])) {
            var metadata = session.getMetadata().getCustomMetadata();
            String[] features = new Gson().fromJson(metadata.get("escell.features"), String[].class);
            for (String feature : features) {
                if (!header.contains(feature)) throw new IllegalArgumentException("The table lacks " + feature);
            }
            float[][] values = new float[lines.size() - 1][features.length];
            for (int cell = 0; cell < values.length; cell++) {
                String[] row = lines.get(cell + 1).split(",", -1);
                for (int f = 0; f < features.length; f++) {
                    String text = row[header.indexOf(features[f])];
                    values[cell][f] = text.isEmpty() ? Float.NaN : Float.parseFloat(text);
                }
            }
            try (var input = OnnxTensor.createTensor(environment, values);
                    var result = session.run(Map.of("features", input))) {
                for (long symbol : (long[]) result.get("symbol").get().getValue()) System.out.println(symbol);
            }
        }
    }
}
