// Runs a script on each table of cells in turn, against stand-ins for the calls of QuPath that escell's scripts make.
// usage: SCRIPT TABLE... It writes TABLE.json with the cells after the script, or with its error.
import com.google.gson.GsonBuilder

class Cell {
    def pathClass, parent, ROI, measurementList = new StringReader("")
    Map measurements = [:], metadata = [:]
    boolean isTile() { false }
}

def loader = new GroovyClassLoader(getClass().classLoader), shell = new GroovyShell(loader)
loader.parseClass("package qupath.lib.objects; class PathObjectTools {}")
loader.parseClass("package qupath.lib.scripting; class QP {}")
Script script = shell.parse(new File(args[0]).getText("UTF-8"))
for (path in args.tail()) {
    def lines = new File(path).readLines("UTF-8")*.split("\t", -1), colours = [:], said = new StringWriter(), error
    def cells = lines.tail().withIndex().collect { fields, i ->
        def values = [lines[0].tail(), fields.tail()].transpose().findAll { it[1] }.collectEntries { [it[0], it[1].toDouble()] }
        new Cell(pathClass: fields[0] ?: null, measurements: values, ROI: [centroidX: i % 100, centroidY: i.intdiv(100)])
    }
    script.binding = new Binding(
        out: new PrintWriter(said), getDetectionObjects: { cells }, getAnnotationObjects: { [] }, fireHierarchyUpdate: {},
        getPathClass: { name, colour -> colours[name] = colour; name },
        getProject: { "project" }, getProjectEntry: { [ID: "1"] }, buildPathInProject: { new File(it).absolutePath },
    )
    Thread.currentThread().contextClassLoader = loader
    try {
        script.run()
    } catch (IllegalArgumentException | IllegalStateException refusal) {
        error = refusal.message
    }
    def shown = cells.collect { [pathClass: it.pathClass, *: it.metadata, *: it.measurements.findAll { it.key.startsWith("escell") }] }
    new File(path + ".json").setText(new GsonBuilder().serializeNulls().create().toJson([cells: shown, colours: colours, said: "$said".toString(), error: error]), "UTF-8")
}
