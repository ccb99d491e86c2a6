// Classifies the cells of the open image with the escell model that is stored below. It needs QuPath 0.5 or later, and nothing else.
// Open it in Automate > Script editor, and choose Run, or Run for project.

// Set this to true to take the measurements as they are, without a check or a correction of the slide's staining.
boolean asIs = false
// For measurements that have another name here, as in ["Cell: CD3e: Mean": "Cell: CD3: Mean"]. The model's name is second.
Map<String, String> rename = [:]

import com.google.gson.Gson
import groovy.transform.CompileStatic
import java.nio.DoubleBuffer
import java.util.zip.GZIPInputStream
import org.bytedeco.javacpp.BytePointer
import org.bytedeco.javacpp.DoublePointer
import org.bytedeco.javacpp.PointerScope
import org.bytedeco.opencv.global.opencv_core
import org.bytedeco.opencv.global.opencv_dnn
import org.bytedeco.opencv.opencv_core.Mat
import org.bytedeco.opencv.opencv_core.MatVector
import org.bytedeco.opencv.opencv_core.StringVector

Description model = new Gson().fromJson(new String(unpack(Stored.DESCRIPTION), "UTF-8"), Description)
List<String> features = model.features
def detections = getDetectionObjects().toList()
if (!detections) throw new IllegalStateException("The image has no cells. Detect them first, with Analyze > Cell detection.")

// Versions of QuPath order and punctuate a name differently, as in "Cell: CD3 mean" and "CD3: Cell: Mean".
def wordsOf = { String name -> name.toLowerCase(Locale.ROOT).replace("\u03bc", "\u00b5").findAll(/[\p{L}\p{N}+%]+(?:-(?![\p{L}\p{N}]))?/).sort() }
Set<String> present = detections.collectMany(new LinkedHashSet()) { it.measurements.keySet() }
def exact = present.collectEntries { [rename.getOrDefault(it, it), it] }
def loose = exact.keySet().findAll { !(it in features) }.groupBy(wordsOf)
List<String> names = features.collect { exact[it] ?: (loose[wordsOf(it)]?.size() == 1 ? exact[loose.remove(wordsOf(it))[0]] : null) }
def lacking = features.indices.findAll { names[it] == null }.collect { features[it] }
if (lacking) {
    throw new IllegalArgumentException("The cells lack ${lacking.size()} of the model's measurements, such as ${lacking.take(5)}. " +
        "They have ${(present - names).take(5)}. Measure them as the training cells were, or fill in rename at the top of this script.")
}

def staining = new Staining(model: model, names: names)
if (!asIs) println staining.fit(detections*.measurements)

def classes = model.lexicon.collect { getPathClass(it.name, it.colour) }
byte[] onnx = unpack(Stored.NETWORK)
int classified = 0
new PointerScope().withCloseable {
    def net = opencv_dnn.readNetFromONNX(new BytePointer(onnx), onnx.length as long)
    detections.collate(4096).each { cells ->
        new PointerScope().withCloseable {
            double[][] rows = staining.read(cells*.measurements)
            def input = new Mat(cells.size(), features.size(), opencv_core.CV_32F), outputs = new MatVector()
            input.createBuffer().put(staining.corrected(rows))
            net.setInput(input)
            net.forward(outputs, new StringVector(model.output, "confidence"))
            def symbols = outputs.get(0).createBuffer(), confidences = outputs.get(1).createBuffer()
            cells.eachWithIndex { cell, i ->
                Map notes = cell.metadata
                // A class that escell did not give is a label, which the training script still finds here.
                boolean ours = notes["escell class"] == cell.pathClass?.toString()
                if (!ours) notes.remove("escell label")
                if (!Staining.measured(rows[i])) {
                    if (ours) cell.pathClass = null
                    return
                }
                if (!ours && cell.pathClass) notes["escell label"] = cell.pathClass.toString()
                int symbol = symbols.get(i)
                cell.pathClass = classes[symbol]
                notes.putAll("escell class": cell.pathClass.toString(), "escell word": model.lexicon[symbol].word)
                cell.measurements.putAll("escell symbol": symbol as double, "escell confidence": confidences.get(i) as double)
                cell.measurementList.close()
                classified++
            }
        }
    }
}
fireHierarchyUpdate()
println "Classified $classified of ${detections.size()} cells."

static byte[] unpack(List<String> parts) { new GZIPInputStream(new ByteArrayInputStream(Base64.mimeDecoder.decode(parts.join()))).bytes }

class Description { List<String> features; List<Word> lexicon; String output; int sampleSize; double[] typical; Mixture mixture }
class Word { String word, name; int colour }
