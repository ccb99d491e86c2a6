// What surrounds the map: the parts that the panels share, and the gallery.
// Names come from users' files, so they only ever enter the page as text.

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const byId = id => document.getElementById(id);
const span = (className, text) => element("span", { className }, text);
const countOf = n => span("count", n.toLocaleString("en"));

function chipOf(symbol) {
  const chip = span("chip", symbol.label || "\u00a0"), [r, g, b] = rgbOf(symbol.colour);
  chip.style.background = symbol.colour;
  chip.style.color = 0.299 * r + 0.587 * g + 0.114 * b < 125 ? "#fff" : "#000";
  return chip;
}

// rove makes a group of buttons one stop of the Tab key, within which the arrow keys move.
function rove(group) {
  const buttons = () => [...group.querySelectorAll("button")].filter(button => button.offsetParent);
  const stopAt = chosen => { for (const button of group.querySelectorAll("button")) button.tabIndex = button === chosen ? 0 : -1; };
  group.onkeydown = event => {
    const all = buttons(), at = all.indexOf(event.target);
    const next = all[{ ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1, Home: 0, End: all.length - 1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    stopAt(next);
    next.focus();
  };
  stopAt(buttons()[0] ?? group.querySelector("button"));
}

// Gallery shows typical cells. It draws only those that are scrolled into view.
class Gallery {
  constructor(page, cells, composite, visit) {
    Object.assign(this, { page, cells, composite, visit });
    this.watcher = new IntersectionObserver(entries => {
      for (const { target, isIntersecting } of entries) if (isIntersecting) this.draw(target);
    }, { root: byId("gallery") });
  }

  show(picked) {
    const numbers = (picked.size ? [...picked] : this.page.families.flatMap(family => family.symbols)).filter(number => this.page.symbols[number].typical?.length);
    this.watcher.disconnect();
    byId("gallery").replaceChildren(...numbers.map(number => {
      const symbol = this.page.symbols[number];
      const buttons = symbol.typical.slice(0, numbers.length > 1 ? 3 : Infinity).map(cell => {
        const canvas = element("canvas", { width: 0, height: 0, cell });
        this.watcher.observe(canvas);
        return element("button", { title: `Go to ${this.page.unit} ${this.cells.ids[cell]}`, onclick: () => this.visit(cell) }, canvas);
      });
      return element("figure", {}, element("figcaption", {}, chipOf(symbol), symbol.word), ...buttons);
    }));
    rove(byId("gallery"));
  }

  refresh() {
    this.watcher.disconnect();
    for (const canvas of byId("gallery").querySelectorAll("canvas")) this.watcher.observe(canvas);
  }

  async draw(canvas) {
    const { cells } = this, i = canvas.cell, side = 160;
    const reach = Math.max(2.4 * cells.diameter, 1.8 * Math.sqrt(cells.area(i)));
    const left = cells.x(i) - reach / 2, top = cells.y(i) - reach / 2, scale = side / reach;
    if (canvas.width !== side) canvas.width = canvas.height = side;
    await this.composite.draw(canvas, left, top, scale);
    const context = canvas.getContext("2d");
    context.setTransform(scale, 0, 0, scale, -left * scale, -top * scale);
    Object.assign(context, { strokeStyle: "#fff", lineWidth: 2 / scale, lineJoin: "round" });
    context.beginPath();
    cells.trace(context, i, 0);
    context.stroke();
  }
}
