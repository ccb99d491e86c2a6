// The list of phenotypes, or of their words, from which cells are picked.

class Legend {
  constructor(page, style, pick) {
    Object.assign(this, { page, style, pick });
    this.list();
  }

  button(className, symbols, title, ...children) {
    const onclick = event => this.pick(symbols, event.shiftKey || event.ctrlKey || event.metaKey);
    return element("button", { className, symbols, title, onclick }, ...children);
  }

  list() {
    const { page, style } = this, maxRows = 16, rows = [];
    const many = page.families.flatMap(family => family.symbols).length > 2 * maxRows;
    for (const family of page.families) {
      const numbers = family.symbols.filter(number => page.symbols[number].count > 0), first = page.symbols[numbers[0]];
      if (!first) continue;
      const heading = family.phenotype && !(style.words && numbers.length === 1 && first.word === family.title);
      if (heading) {
        const key = style.words ? [] : [chipOf({ colour: first.classColour })];
        const count = numbers.reduce((sum, number) => sum + page.symbols[number].count, 0);
        rows.push(this.button("row family", numbers, "Pick these. Shift adds to those picked.", ...key, span("name", family.title), countOf(count)));
        if (!style.words) continue;
      }
      // In a long list, a word that only numbers its phenotype needs no more than its chip.
      const brief = heading && many && family.numbered;
      const buttons = numbers.map(number => {
        const symbol = page.symbols[number], text = brief ? [] : [span("name", symbol.word), countOf(symbol.count)];
        return this.button("row", [number], [symbol.word, symbol.gloss].filter(Boolean).join(": "), chipOf(symbol), ...text);
      });
      rows.push(...brief ? [element("div", { className: "chips" }, ...buttons)] : buttons);
    }
    byId("symbols").replaceChildren(...rows);
    byId("symbols").className = !style.words && rows.length > maxRows && page.families.every(family => family.title.length < 10) ? "compact" : "";
    rove(byId("symbols"));
    this.mark();
  }

  mark() {
    const { picked } = this.style;
    for (const button of byId("symbols").querySelectorAll("button")) button.ariaPressed = button.symbols.every(number => picked.has(number));
    byId("clear").hidden = picked.size === 0;
  }
}
