// The classes that the reader gives to cells. The browser keeps them, and they download as labels for escell train.

class Corrections {
  constructor(page, cells, changed) {
    Object.assign(this, { page, cells, changed, original: cells.symbols.slice(), classes: new Map(), storageKey: `escell labels ${page.key}` });
    for (const [i, name] of this.load()) this.apply(i, name);
    byId("download").onclick = () => this.download(byId("only").checked);
    addEventListener("beforeunload", event => this.unsaved && event.preventDefault());
    // Another tab of the same slide may correct cells too.
    addEventListener("storage", ({ key }) => {
      if (key !== this.storageKey) return;
      const stored = new Map(this.load());
      for (const i of new Set([...this.classes.keys(), ...stored.keys()])) this.apply(i, stored.get(i));
      this.show();
      changed();
    });
    this.show();
  }

  load() {
    try {
      return JSON.parse(localStorage.getItem(this.storageKey)) ?? [];
    } catch {
      return []; // The browser allows no storage.
    }
  }

  // set gives cell i a class or, without a name, its symbol again.
  set(i, name) {
    const known = this.page.symbols.find(symbol => symbol.class.toLowerCase() === name?.toLowerCase());
    this.apply(i, known?.class ?? name);
    try {
      localStorage.setItem(this.storageKey, JSON.stringify([...this.classes]));
    } catch {
      this.unsaved = true;
    }
    this.show();
    this.changed();
  }

  apply(i, name) {
    const { cells, page } = this;
    page.symbols[cells.symbols[i]].count--;
    cells.symbols[i] = name ? this.symbolOf(name) : this.original[i];
    page.symbols[cells.symbols[i]].count++;
    this.classes[name ? "set" : "delete"](i, name);
  }

  // symbolOf returns the symbol of the cells that were corrected to a class, and adds it if need be.
  symbolOf(name) {
    const { symbols, families } = this.page, found = symbols.findIndex(symbol => symbol.corrected && symbol.class === name);
    if (found >= 0) return found;
    const like = symbols.find(symbol => symbol.class === name), colour = like?.classColour ?? "#ffffff";
    if (!families.some(family => family.phenotype === name)) families.push({ phenotype: name, title: name, symbols: [] });
    families.find(family => family.phenotype === name).symbols.push(symbols.length);
    return symbols.push({ corrected: true, label: "✓", word: `${name} (corrected)`, class: name, colour, classColour: colour, markers: like?.markers, count: 0 }) - 1;
  }

  show() {
    const names = new Set(this.page.symbols.map(symbol => symbol.class).filter(Boolean));
    byId("classes").replaceChildren(...[...names].map(value => element("option", { value })));
    byId("corrections").hidden = this.classes.size === 0;
    byId("download").textContent = `Download labels (${this.classes.size} corrected)`;
  }

  download(correctedOnly) {
    const { cells, page } = this, lines = ["cell,label"];
    // As in escell's own tables, an apostrophe keeps a spreadsheet from computing a name.
    const field = name => `"${(/^\s*[=@+-]./.test(name) && isNaN(name) ? "'" : "") + name.replaceAll('"', '""')}"`;
    for (let i = 0; i < page.cells; i++) {
      const name = page.symbols[cells.symbols[i]].class;
      if (name && (!correctedOnly || this.classes.has(i))) lines.push(`${cells.ids[i]},${field(name)}`);
    }
    const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("\n"), "\n"], { type: "text/csv" }));
    element("a", { href, download: "labels.csv" }).click();
    this.unsaved = false;
  }
}
