// The map, and the wiring between it and the panel. At zoom z, a pixel of the image is 2^z CSS pixels wide.

// canvasLayer returns a layer of tiles that draw(canvas, left, top, scale) paints, and can repaint without a flicker.
function canvasLayer(options, density, draw) {
  const Layer = L.GridLayer.extend({
    createTile({ x, y, z }, done) {
      const side = options.tileSize, scale = 2 ** z, pixels = Math.round(side * density);
      const canvas = element("canvas", { width: pixels, height: pixels });
      canvas.paint = async () => draw(canvas, x * side / scale, y * side / scale, scale);
      // One task for each tile, so that the pointer is served between them.
      setTimeout(() => canvas.isConnected && canvas.paint().then(() => done(null, canvas)));
      return canvas;
    },
    repaint() {
      cancelAnimationFrame(this.frame);
      this.frame = requestAnimationFrame(() => {
        for (const canvas of this.getContainer().querySelectorAll("canvas")) canvas.paint();
      });
    },
  });
  return new Layer({ minZoom: -20, updateWhenZooming: false, keepBuffer: 1, ...options });
}

function addScaleBar(map, pixelSize) {
  const control = L.control({ position: "bottomleft" }), text = span("", ""), bar = element("div", {});
  control.onAdd = () => element("div", { className: "scale" }, text, bar);
  control.addTo(map);
  map.on("zoomend", () => {
    const size = pixelSize / 2 ** map.getZoom(), longest = 160 * size, power = 10 ** Math.floor(Math.log10(longest));
    const length = Number((power * [5, 2, 1].find(step => step * power <= longest * 1.001)).toPrecision(1));
    text.textContent = length < 1000 ? `${length} µm` : `${length / 1000} mm`;
    bar.style.width = `${length / size}px`;
  });
}

async function start() {
  const page = JSON.parse(byId("settings").textContent);
  page.families ??= [];
  const cells = await Cells.load(page), composite = new Composite(page);
  const regions = page.unit === "tile";
  const maxWords = 40, hasPhenotypes = page.families.some(family => family.phenotype);
  const words = !hasPhenotypes || page.families.flatMap(family => family.symbols).length <= maxWords;
  const style = { outlines: !regions, filled: regions, labels: !regions, words, picked: new Set() };
  byId("gallery").hidden = !(byId("examples").checked = innerHeight >= 600);
  const bounds = L.latLngBounds([0, 0], [page.height, page.width]), closest = Math.ceil(Math.log2(120 / cells.diameter));
  const map = L.map("map", {
    crs: L.extend({}, L.CRS.Simple, { transformation: new L.Transformation(1, 0, 1, 0) }),
    minZoom: -page.coarsest - 1, maxZoom: Math.max(closest, 3), zoomSnap: 0.25, maxBounds: bounds.pad(0.5), attributionControl: false,
  });
  const image = canvasLayer({ bounds, className: "image", tileSize: page.tile, maxNativeZoom: -page.finest }, 1,
    (canvas, left, top, scale) => composite.draw(canvas, left, top, scale));
  const marks = canvasLayer({ bounds, className: "marks", tileSize: 256 }, Math.min(Math.max(devicePixelRatio, 1.5), 2),
    (canvas, left, top, scale) => cells.draw(canvas, 256, left, top, scale, style));
  if (page.pixelSize > 0) addScaleBar(map, page.pixelSize);
  map.fitBounds(bounds).addLayer(image).addLayer(marks);

  const corrections = new Corrections(page, cells, () => { legend.list(); pick([...style.picked], true, true); inspector.refresh(); });
  const inspector = new Inspector(map, page, cells, style, corrections, closest - 1);
  const gallery = new Gallery(page, cells, composite, i => inspector.visit(i));
  const pick = (symbols, adding, keeping) => {
    const { picked } = style, again = !keeping && symbols.every(number => picked.has(number)) && (adding || picked.size === symbols.length);
    if (!adding) picked.clear();
    for (const number of symbols) picked[again ? "delete" : "add"](number);
    legend.mark();
    gallery.show(picked);
    marks.repaint();
  };
  const legend = new Legend(page, style, pick);
  listChannels(page, () => { composite.changed(); image.repaint(); gallery.refresh(); inspector.refresh(); });
  byId("level").hidden = !hasPhenotypes;
  byId(words ? "words" : "phenotypes").checked = true;
  byId("level").oninput = () => { style.words = byId("words").checked; legend.list(); marks.repaint(); };
  byId("examples").oninput = event => { byId("gallery").hidden = !event.target.checked; map.invalidateSize(); };
  for (const name of ["outlines", "filled", "labels"]) {
    byId(name).checked = style[name]; // A browser may have restored the box on reload.
    byId(name).oninput = event => { style[name] = event.target.checked; marks.repaint(); };
  }
  byId("clear").onclick = () => pick([]);
  addEventListener("keydown", event => {
    if (event.key === "Escape" && event.target.type !== "search" && !inspector.release()) pick([]);
  });
  pick([]);
  const reduced = page.finest ? `, shown at 1/${2 ** page.finest} of its resolution` : "";
  byId("summary").textContent = `${page.cells.toLocaleString("en")} ${page.unit}s in ${page.width} × ${page.height} pixels${reduced}`;
  return { map, cells };
}

const viewer = start();
viewer.catch(error => { byId("summary").textContent = `This browser cannot show the viewer: ${error.message}`; });
