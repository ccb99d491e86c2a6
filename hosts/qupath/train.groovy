// Trains an escell model on the cells that you have classified, and then classifies all the cells of the open image.
// It needs QuPath 0.5 or later, a project, and the escell command. Open it in Automate > Script editor, and choose Run.

// The command, with its full path if QuPath does not find it, as in "C:/Users/me/escell.exe".
String escell = "escell"
// Further options of escell train, as in ["--features", "*: Mean"].
List<String> options = []

import qupath.lib.objects.PathObjectTools

if (getProject() == null) throw new IllegalStateException("The model is saved in the project. Create one with File > Project, and add this image.")
def folder = new File(buildPathInProject("escell")), tables = new File(folder, "cells")
tables.mkdirs()

// A class that escell gave is no label. One that it replaced is.
def cells = getDetectionObjects().findAll { !it.isTile() && !it.parent?.isCell() }
def labels = cells.collectEntries { cell ->
    String name = cell.pathClass?.toString()
    [cell, name == cell.metadata["escell class"] ? cell.metadata["escell label"] : name]
}
for (points in getAnnotationObjects().findAll { it.ROI.isPoint() && it.pathClass }) {
    for (point in points.ROI.allPoints) {
        def under = PathObjectTools.getObjectsForLocation(getCurrentHierarchy(), point.x, point.y, points.ROI.z, points.ROI.t, -1)
        under.findAll { labels.containsKey(it) }.each { labels[it] = points.pathClass.toString() }
    }
}

// Each image of the project has a table, so the model learns from all on which this script has run.
def ours = { it.startsWith("escell ") || it in ["cell", "symbol", "confidence"] }
def names = cells.collectMany(new LinkedHashSet()) { it.measurements.keySet() }.findAll { !ours(it) }
if (!names) throw new IllegalStateException("The image has no measured cells. Detect them first, with Analyze > Cell detection.")
def quoted = { text -> '"' + (text ?: "").replace('"', '""') + '"' }
def table = new File(tables, "image ${getProjectEntry().ID}.csv")
if (labels.values().any()) {
    table.withWriter("UTF-8") { out ->
        out.writeLine(["Classification", "Centroid X px", "Centroid Y px", *names].collect(quoted).join(","))
        for (cell in cells) {
            def values = cell.measurements
            out.writeLine([quoted(labels[cell]), cell.ROI.centroidX, cell.ROI.centroidY, *names.collect { values.getOrDefault(it, Double.NaN) }].join(","))
        }
    }
} else {
    table.delete()
}
if (!tables.list()) throw new IllegalStateException("No cell has a class of yours. Give one to some cells of each kind, and run this again.")

def command = { List<String> arguments ->
    Process process
    try {
        process = new ProcessBuilder([escell] + arguments).directory(folder).redirectErrorStream(true).start()
    } catch (IOException cause) {
        throw new IllegalStateException("Cannot start $escell. Put the command's full path at the top of this script.", cause)
    }
    try {
        String said = process.inputStream.getText("UTF-8")
        if (process.waitFor() != 0) throw new IllegalStateException(said)
        println said
    } finally {
        process.destroy()
    }
}

// The last run is continued, so that its words stay. It cannot be if a class has gone, or the measurements or options have changed.
def inputs = new TreeSet([options.inspect()]), lastInputs = new File(folder, "inputs.txt")
tables.eachFileMatch(~/.*\.csv/) { file ->
    file.eachLine("UTF-8") { line, number -> inputs << (number == 1 ? line : line.take(line.lastIndexOf('"') + 1)) } // The header, or the class.
}
boolean continues = new File(folder, "run/run.json").exists() && lastInputs.exists() && inputs.containsAll(lastInputs.readLines("UTF-8")) &&
    !options.any { it =~ /^--(symbols|preset|game)/ }
command(["train", "cells", "--label", "Classification", "--out", "run", "--force"] + (continues ? ["--from", "run"] : []) + options)
lastInputs.setText(inputs.join("\n"), "UTF-8")
command(["export", "run", "--target", "qupath", "--out", "escell.groovy"])
def apply = "import static qupath.lib.scripting.QP.*\n" + new File(folder, "escell.groovy").getText("UTF-8")
new GroovyShell(getClass().classLoader, binding).evaluate(apply)
println "The report is ${new File(folder, 'run/report.html')}. To classify other images, run ${new File(folder, 'escell.groovy')}."
