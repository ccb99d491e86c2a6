// The note on the cell under the pointer, and the cell that a click or a key has selected.

class Inspector {
  constructor(map, page, cells, style, corrections, zoom) {
    const halo = options => L.polygon([], { color: "#fff", weight: 2, fill: false, interactive: false, ...options }).addTo(map);
    Object.assign(this, { map, page, cells, style, corrections, zoom, noted: -1, selected: -1, halo: halo({}), ring: halo({ weight: 3, dashArray: "2 6" }) });
    const under = event => cells.at(event.latlng.lng, event.latlng.lat);
    map.on("mousemove click", event => this.note(under(event), event.containerPoint));
    map.on("click", event => this.select(under(event)));
    map.on("mouseout movestart", () => this.note(-1));
    byId("map").addEventListener("keydown", event => event.target === byId("map") && this.press(event));
    const correct = name => { corrections.set(this.selected, name); this.select(this.selected); byId("map").focus(); };
    byId("correct").onsubmit = event => {
      event.preventDefault();
      if (byId("class").value.trim()) correct(byId("class").value.trim());
    };
    byId("revert").onclick = () => correct();
  }

  press(event) {
    const { cells, style: { picked } } = this, count = this.page.cells, key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey || event.altKey || !["enter", " ", "n", "p", "c"].includes(key)) return;
    event.preventDefault();
    const wanted = i => !picked.size || picked.has(cells.symbols[i]), { lng, lat } = this.map.getCenter();
    if (key === "c" && this.selected >= 0) return byId("class").focus();
    if (this.selected < 0 || !"np".includes(key)) return this.visit(cells.nearest(lng, lat, wanted));
    for (let step = 1; step <= count; step++) {
      const i = (this.selected + (key === "n" ? step : count - step)) % count;
      if (wanted(i)) return this.visit(i);
    }
  }

  visit(i) {
    if (i < 0) return;
    const place = [this.cells.y(i), this.cells.x(i)];
    this.map.setView(place, Math.max(this.map.getZoom(), this.zoom), { animate: false });
    this.select(i);
    this.note(i, this.map.latLngToContainerPoint(place).add([30, 30]));
  }

  outline(polygon, i) {
    const rings = i < 0 ? [] : [...this.cells.rings(i)];
    polygon.setLatLngs(rings.map(ring => Array.from({ length: ring.length / 2 }, (_, k) => [ring[2 * k + 1], ring[2 * k]])));
  }

  select(i) {
    const form = byId("correct");
    this.selected = i;
    this.outline(this.ring, i);
    form.hidden = i < 0 || this.page.unit === "tile";
    if (form.hidden) return;
    form.firstElementChild.textContent = `Correct cell ${this.cells.ids[i]}, now ${this.page.symbols[this.cells.symbols[i]].class || "without a class"}:`;
    byId("class").value = "";
    byId("revert").hidden = !this.corrections.classes.has(i);
    form.scrollIntoView({ block: "nearest" });
  }

  // release drops the selection, and reports whether there was one.
  release() {
    if (this.selected < 0) return false;
    if (byId("correct").contains(document.activeElement)) byId("map").focus();
    this.select(-1);
    this.note(-1);
    return true;
  }

  refresh() {
    if (this.noted >= 0) this.describe(this.noted);
  }

  note(i, at) {
    const tip = byId("tip"), room = this.map.getSize(), gap = 18;
    tip.hidden = i < 0;
    if (i !== this.noted) {
      this.outline(this.halo, this.noted = i);
      if (i >= 0) this.describe(i);
    }
    if (i < 0) return;
    tip.style.left = `${at.x + gap + tip.offsetWidth < room.x ? at.x + gap : Math.max(at.x - gap - tip.offsetWidth, 0)}px`;
    tip.style.top = `${Math.max(Math.min(at.y + gap, room.y - tip.offsetHeight), 0)}px`;
  }

  // describe lists the markers in the cell's word, then those shown, then the brightest. Nuclear stains come last.
  describe(i) {
    const { page, cells } = this, symbol = page.symbols[cells.symbols[i]], named = symbol.markers ?? [], maxMarkers = Math.max(12, named.length);
    const markers = page.channels.map((channel, c) => {
      const mean = cells.means[i * page.channels.length + c];
      return { channel, mean, level: levelOf(channel, mean), rank: named.includes(c) ? 0 : channel.nuclear ? 3 : channel.shown ? 1 : 2 };
    });
    markers.sort((a, b) => a.rank - b.rank || (a.rank === 2 ? b.level - a.level : 0));
    const facts = [`${page.unit === "tile" ? "Tile" : "Cell"} ${cells.ids[i]}`, `${cells.area(i)} px`];
    if (cells.confidence(i) > 0 && !symbol.corrected) facts.push(`${Math.round(100 * cells.confidence(i))}% sure`);
    if (!symbol.word.includes(symbol.class)) facts.unshift(symbol.class);
    byId("tip").replaceChildren(
      element("div", { className: "row" }, chipOf(symbol), span("name", symbol.word)),
      ...[symbol.gloss, facts.join(" · ")].filter(Boolean).map(text => element("p", {}, text)),
      ...markers.slice(0, maxMarkers).map(({ channel, mean, level }) => {
        const bar = span("bar", "");
        Object.assign(bar.style, { width: `${100 * level}%`, background: channel.colour });
        const value = mean.toLocaleString("en", Math.abs(mean) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
        return element("div", { className: "marker" }, span("name", channel.name), bar, span("count", value));
      }));
  }
}
