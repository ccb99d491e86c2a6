"use strict";

const SVG = "http://www.w3.org/2000/svg";

function element(name, attributes, text = "") {
  const made = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.textContent = text;
  return made;
}

// Breaks a text into lines no wider than room, within a word only if it must.
function wrap(text, font, room) {
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = font;
  const fits = (line) => ruler.measureText(line).width <= room;
  const lines = [""];
  // XML has no place for control characters.
  for (const word of text.replace(/[\x00-\x1f\ufffe\uffff]/g, " ").split(/\s+/).filter(Boolean)) {
    if (lines.at(-1) && !fits(lines.at(-1) + " " + word)) lines.push("");
    for (const letter of (lines.at(-1) && " ") + word) {
      if (!fits(lines.at(-1) + letter)) lines.push("");
      lines[lines.length - 1] += letter;
    }
  }
  return lines.filter(Boolean);
}

// Returns a figure's drawing with all that the page says around it, and with no need of the page's styles.
function standalone(figure) {
  const margin = 12;
  const chart = figure.querySelector("svg").cloneNode(true);
  const family = chart.getAttribute("font-family");
  const width = Math.max(chart.viewBox.baseVal.width, 420);
  const pick = chart.querySelector(".faded") || figure.querySelector(".map") ? figure.closest("section").dataset : {};
  for (const mark of chart.querySelectorAll("path.faded")) {
    mark.setAttribute("stroke", "#d5d9de");
    mark.setAttribute("opacity", 0.35);
    chart.firstChild.after(mark); // The picked cells lie on top.
  }
  for (const item of pick.picked ? chart.querySelectorAll("[data-key]") : []) {
    if (![pick.picked, pick.entry].includes(item.dataset.key)) item.setAttribute("opacity", 0.3);
  }

  const title = figure.querySelector("h3")?.textContent ?? "";
  const svg = element("svg", { "font-family": family });
  svg.append(element("title", {}, title), element("rect", { width: "100%", height: "100%", fill: "#fff" }));
  let y = margin;
  const write = (text, size, weight, fill) => {
    for (const line of wrap(text, `${weight} ${size}px ${family}`, 0.96 * width)) {
      y += Math.round(1.35 * size);
      svg.append(element("text", { x: margin, y, "font-size": size, "font-weight": weight, fill }, line));
    }
  };
  write(title, 16, "bold", "#1c2530");
  write(figure.querySelector("figcaption p")?.textContent ?? "", 12, "normal", "#566270");
  if (pick.picked) write("Picked out: " + pick.picked, 12, "bold", "#1c2530");
  const body = element("g", { transform: `translate(${margin} ${(y += margin)})` });
  body.append(...[...chart.childNodes].slice(1)); // The first is the background.
  svg.append(body);
  // A key that the page shows once for several figures lies below each one's visible part.
  y += chart.viewBox.baseVal.height + Number(chart.dataset.below);
  write([...document.querySelector("h1").childNodes].map((part) => part.textContent.trim()).filter(Boolean).join(" · "), 10, "normal", "#566270");
  const size = [width + 2 * margin, y + margin];
  svg.setAttribute("width", size[0]);
  svg.setAttribute("height", size[1]);
  svg.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
  return svg;
}

for (const button of document.querySelectorAll(".save")) {
  button.hidden = false;
  button.onclick = () => {
    const text = new XMLSerializer().serializeToString(standalone(button.parentElement));
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
    link.download = (button.dataset.file || "figure") + ".svg";
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  };
}

for (const legend of document.querySelectorAll(".legend")) {
  let chosen = null;
  legend.onclick = ({ target }) => {
    if (!target.matches("button")) return;
    chosen = target === chosen ? null : target;
    const swatches = target.matches(".name") ? target.parentElement.querySelectorAll("[data-name]") : [target];
    const names = new Set([...swatches].map((swatch) => swatch.dataset.name));
    const section = legend.closest("section");
    section.dataset.entry = target.closest(".entry").querySelector(".name").textContent;
    section.dataset.picked = chosen ? (target.dataset.name ?? section.dataset.entry) : "";
    for (const mark of section.querySelectorAll("[data-name]")) {
      mark.classList.toggle("faded", chosen !== null && !names.has(mark.dataset.name));
    }
  };
}

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
