// The list of channels, with each one's colour and range.

function listChannels(page, changed) {
  const rows = page.channels.map(channel => channelRow(page, channel, () => { update(); changed(); }));
  const update = () => rows.forEach(row => row.update());
  byId("channels").append(...rows);
  byId("search").hidden = rows.length <= 8;
  byId("search").oninput = update;
  update();
}

function channelRow(page, channel, changed) {
  const { name, values, low, high } = channel;
  const input = (properties, read) => element("input", { ...properties, oninput: event => { read(event.target); changed(); } });
  const box = input({ type: "checkbox", checked: channel.shown }, ({ checked }) => {
    if (checked && !channel.recoloured) separateColour(page, channel);
    channel.shown = checked;
  });
  const well = input({ type: "color", ariaLabel: `Colour of ${name}` }, ({ value }) => Object.assign(channel, { colour: value, recoloured: true }));
  const reset = element("button", { ariaLabel: `Reset ${name}`, onclick: () => { Object.assign(channel, { low, high }); changed(); } }, "Reset");
  // A slider runs over the tiles' grey levels, so it reaches every value and is finest where most of them lie.
  const ends = [["low", "Low"], ["high", "High"]].map(([end, title]) => ({
    end,
    slider: input({ type: "range", min: 0, max: 255, ariaLabel: `${title} of ${name}` }, slider => setEnd(channel, end, values[slider.value])),
    field: input({ type: "number", step: "any", ariaLabel: `${title} value of ${name}` }, field => setEnd(channel, end, field.valueAsNumber)),
  }));
  const range = element("div", { className: "range" }, ...ends.map(({ slider }) => slider), ...ends.map(({ field }) => field));
  const row = element("div", { className: "channel" }, element("label", {}, box, " ", name), reset, well, range);
  const plain = text => text.toLowerCase().replace(/[\s_.-]/g, "");
  row.update = () => {
    row.hidden = !plain(name).includes(plain(byId("search").value));
    range.hidden = reset.hidden = !channel.shown;
    well.value = channel.colour;
    for (const { end, slider, field } of ends) {
      const value = channel[end];
      if (field !== document.activeElement) field.value = Number(value.toPrecision(5));
      if (values[slider.value] !== value) slider.value = Math.max(values.findLastIndex(other => other <= value), 0);
    }
  };
  return row;
}

// setEnd moves one end of a channel's range. It cannot pass the other, where the range becomes a threshold.
function setEnd(channel, end, value) {
  if (Number.isFinite(value)) channel[end] = end === "low" ? Math.min(value, channel.high) : Math.max(value, channel.low);
}

// separateColour trades a channel's colour, if it is like one on the screen, for the least alike of the hidden channels' colours.
function separateColour(page, channel) {
  const minSeparation = 120, shown = page.channels.filter(other => other.shown).map(other => rgbOf(other.colour));
  const separation = ({ colour }) => Math.min(...shown.map(rgb => Math.hypot(...rgbOf(colour).map((part, i) => part - rgb[i]))));
  if (separation(channel) >= minSeparation) return;
  const spare = page.channels.filter(other => !other.shown && !other.recoloured);
  const best = spare.reduce((a, b) => separation(b) > separation(a) ? b : a, channel);
  [channel.colour, best.colour] = [best.colour, channel.colour];
}
