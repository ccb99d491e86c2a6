// The cells: their arrays, a grid that finds those in a box, and how they are drawn.

// bytesOf decodes one of the page's data blocks, or returns null if there is none.
function bytesOf(id) {
  const block = document.getElementById(id);
  if (!block) return null;
  const text = atob(block.textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

class Cells {
  static BIN = 128;

  static async load(page) {
    const stream = new Blob([bytesOf("cells")]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Cells(page, await new Response(stream).arrayBuffer());
  }

  constructor(page, buffer) {
    let at = 0;
    const take = (Type, length) => {
      const array = new Type(buffer, at, length);
      at += array.byteLength;
      return array;
    };
    this.page = page;
    this.ids = take(BigUint64Array, page.cells);
    this.symbols = take(Int32Array, page.cells);
    this.facts = take(Float32Array, 4 * page.cells); // x, y, area, confidence
    this.means = take(Float32Array, page.channels.length * page.cells);
    this.corners = take(Int32Array);
    this.starts = new Uint32Array(page.cells);
    this.seen = new Uint32Array(page.cells);
    this.search = 0;
    this.across = Math.ceil(page.width / Cells.BIN);
    this.down = Math.ceil(page.height / Cells.BIN);
    this.bins = new Map();
    this.index();
    const areas = Float32Array.from(this.starts, (_, i) => this.area(i)).sort();
    this.diameter = 2 * Math.sqrt((areas[page.cells >> 1] ?? 100) / Math.PI);
  }

  x(i) { return this.facts[4 * i]; }
  y(i) { return this.facts[4 * i + 1]; }
  area(i) { return this.facts[4 * i + 2]; }
  confidence(i) { return this.facts[4 * i + 3]; }

  // index turns steps into places, and files each ring's cell under the bins that the ring covers.
  index() {
    const corners = this.corners;
    for (let i = 0, at = 0; i < this.page.cells; i++, at++) {
      this.starts[i] = at;
      let x = 0, y = 0;
      while (corners[at] > 0) {
        let left = Infinity, top = Infinity, right = -Infinity, bottom = -Infinity;
        for (let count = corners[at++]; count > 0; count--) {
          x = corners[at++] += x;
          y = corners[at++] += y;
          left = Math.min(left, x); right = Math.max(right, x);
          top = Math.min(top, y); bottom = Math.max(bottom, y);
        }
        this.eachBin(left, top, right, bottom, key => {
          if (!this.bins.has(key)) this.bins.set(key, []);
          this.bins.get(key).push(i);
        });
      }
    }
  }

  eachBin(left, top, right, bottom, visit) {
    const bin = v => Math.max(Math.floor(v / Cells.BIN), 0);
    for (let y = bin(top); y <= Math.min(bin(bottom), this.down - 1); y++) {
      for (let x = bin(left); x <= Math.min(bin(right), this.across - 1); x++) visit(y * this.across + x);
    }
  }

  // near returns every cell that may reach into a box, once.
  near(left, top, right, bottom) {
    const found = [];
    this.search++;
    this.eachBin(left, top, right, bottom, key => {
      for (const i of this.bins.get(key) ?? []) {
        if (this.seen[i] !== this.search) found.push(i);
        this.seen[i] = this.search;
      }
    });
    return found;
  }

  // rings yields a cell's rings, each as x, y, x, y and so on.
  *rings(i) {
    for (let at = this.starts[i]; this.corners[at] > 0; at += 1 + 2 * this.corners[at]) {
      yield this.corners.subarray(at + 1, at + 1 + 2 * this.corners[at]);
    }
  }

  // at returns the cell that holds a point, or -1.
  at(x, y) {
    return this.near(x, y, x, y).find(i => {
      let inside = false;
      for (const ring of this.rings(i)) {
        for (let k = 0; k < ring.length; k += 2) {
          if (ring[k] > x && (ring[k + 1] > y) !== (ring[(k + 3) % ring.length] > y)) inside = !inside;
        }
      }
      return inside;
    }) ?? -1;
  }

  // nearest returns the wanted cell whose centre is nearest to a point, or -1.
  nearest(x, y, wanted) {
    let best = -1, least = Infinity;
    for (let i = 0; i < this.page.cells; i++) {
      const distance = (this.x(i) - x) ** 2 + (this.y(i) - y) ** 2;
      if (distance < least && wanted(i)) [best, least] = [i, distance];
    }
    return best;
  }

  // trace adds a cell's outline to a path, with its steps cut off, and drawn in by some pixels so that neighbours both show.
  trace(path, i, inset) {
    const deepest = this.page.unit === "tile" ? 0 : 1.5;
    if (!deepest) inset = 0; // Tiles stay square and meet, so that they make regions.
    for (const ring of this.rings(i)) {
      const n = ring.length;
      for (let k = 0; k < n; k += 2) {
        const dx = ring[(k + 2) % n] - ring[k], dy = ring[(k + 3) % n] - ring[k + 1];
        const length = Math.abs(dx + dy), ux = dx / length, uy = dy / length, cut = Math.min(length / 2, deepest);
        const x = ring[k] - uy * inset, y = ring[k + 1] + ux * inset;
        path[k ? "lineTo" : "moveTo"](x + ux * cut, y + uy * cut);
        if (length > 2 * cut) path.lineTo(x + dx - ux * cut, y + dy - uy * cut);
      }
      path.closePath();
    }
  }

  // draw paints the cells of a square of the image on a canvas that is side CSS pixels wide.
  draw(canvas, side, left, top, scale, style) {
    const context = canvas.getContext("2d"), density = canvas.width / side, size = this.diameter * scale;
    context.reset();
    context.setTransform(density * scale, 0, 0, density * scale, -left * density * scale, -top * density * scale);
    const margin = 30 / scale, groups = new Map(), picking = style.picked.size > 0;
    for (const i of this.near(left - margin, top - margin, left + side / scale + margin, top + side / scale + margin)) {
      if (picking && !style.picked.has(this.symbols[i])) continue;
      if (!groups.has(this.symbols[i])) groups.set(this.symbols[i], []);
      groups.get(this.symbols[i]).push(i);
    }
    for (const [number, group] of groups) {
      const symbol = this.page.symbols[number], faint = symbol.faint && !picking;
      // Picked cells are ringed from outside, which leaves their stain to be seen.
      const ringed = picking && !style.filled;
      context.fillStyle = context.strokeStyle = style.words ? symbol.colour : symbol.classColour;
      context.lineWidth = Math.min(Math.max(size / 18, 1), 2.5) * (faint ? 0.7 : 1) / scale;
      if (size < 9) {
        // Outlines this small cannot be made out, and there may be very many.
        const tiles = this.page.unit === "tile";
        const dot = tiles ? Math.sqrt(this.area(0)) : (ringed ? size + 2 : Math.max(size * 0.7, picking ? 2.5 : 1)) / scale;
        context.globalAlpha = faint ? 0.25 : tiles ? 0.45 : 1;
        if (style.outlines || style.filled || picking) {
          for (const i of group) context[ringed ? "strokeRect" : "fillRect"](this.x(i) - dot / 2, this.y(i) - dot / 2, dot, dot);
        }
        continue;
      }
      context.lineJoin = "round";
      for (const i of group) {
        context.beginPath();
        this.trace(context, i, ringed ? -context.lineWidth / 2 : Math.min(context.lineWidth / 2, 0.5));
        context.globalAlpha = faint ? 0.2 : 0.45;
        if (style.filled) context.fill();
        context.globalAlpha = faint ? 0.45 : 1;
        if (style.outlines || ringed) context.stroke();
      }
    }
    if (style.labels && style.words && !picking && size >= 24) this.label(context, groups, density, left, top, scale);
  }

  label(context, groups, density, left, top, scale) {
    context.setTransform(density, 0, 0, density, 0, 0);
    Object.assign(context, { textAlign: "center", textBaseline: "middle", strokeStyle: "#000b", lineWidth: 2.5, globalAlpha: 1 });
    context.font = `${Math.min(Math.max(this.diameter * scale * 0.3, 10), 18)}px system-ui, sans-serif`;
    for (const [number, group] of groups) {
      const symbol = this.page.symbols[number];
      context.fillStyle = symbol.faint ? "#b9bec6" : "#fff";
      for (const i of group) {
        const x = (this.x(i) - left) * scale, y = (this.y(i) - top) * scale;
        context.strokeText(symbol.label, x, y);
        context.fillText(symbol.label, x, y);
      }
    }
  }
}
