"use strict";

for (const button of document.querySelectorAll(".save")) {
  button.hidden = false;
  button.onclick = () => {
    const svg = button.parentElement.querySelector("svg").cloneNode(true);
    // A key that the page shows once for several figures lies below each one's visible part.
    const box = svg.viewBox.baseVal;
    box.height += Number(svg.dataset.below);
    svg.setAttribute("height", box.height);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }));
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
    for (const mark of legend.closest("section").querySelectorAll("[data-name]")) {
      mark.classList.toggle("faded", chosen !== null && !names.has(mark.dataset.name));
    }
  };
}

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
