// The image: grey tiles of each channel, added up in the channels' colours.

function rgbOf(hex) {
  return [1, 3, 5].map(at => parseInt(hex.slice(at, at + 2), 16));
}

// levelOf returns how bright a value is shown, from 0 to 1.
const levelOf = (channel, value) => Math.min(Math.max((value - channel.low) / (channel.high - channel.low), 0), 1) || 0;

// recall returns make() for a key, and keeps the latest results in a map.
function recall(map, key, maxSize, make) {
  const value = map.get(key) ?? make();
  map.delete(key);
  map.set(key, value);
  if (map.size > maxSize) map.delete(map.keys().next().value);
  return value;
}

class Composite {
  constructor(page) {
    this.page = page;
    this.greys = new Map();
    this.tiles = new Map();
  }

  // changed drops the tiles that were coloured with the old settings.
  changed() { this.tiles.clear(); }

  grey(id) {
    return recall(this.greys, id, 400, async () => {
      const bytes = bytesOf(id);
      if (!bytes) return null;
      const bitmap = await createImageBitmap(new Blob([bytes], { type: "image/jpeg" }));
      const { width, height } = bitmap;
      const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
      context.drawImage(bitmap, 0, 0);
      bitmap.close();
      const rgba = context.getImageData(0, 0, width, height).data, pixels = new Uint8Array(width * height);
      for (let i = 0; i < pixels.length; i++) pixels[i] = rgba[4 * i];
      return { width, height, pixels };
    });
  }

  // tile returns a coloured tile, or null where there is none.
  tile(level, x, y) {
    return recall(this.tiles, `${level}/${x}/${y}`, 48, async () => {
      const shown = this.page.channels.filter(channel => channel.shown);
      const greys = await Promise.all(shown.map(channel => this.grey(`${this.page.channels.indexOf(channel)}/${level}/${x}/${y}`)));
      if (!greys[0]) return null;
      // Red, green and blue are summed in ten bits each of one number, and clipped after every channel.
      const sums = new Uint32Array(greys[0].pixels.length);
      shown.forEach((channel, c) => {
        const [r, g, b] = rgbOf(channel.colour), pixels = greys[c].pixels;
        const table = Uint32Array.from(channel.values, value => {
          const light = levelOf(channel, value);
          return r * light | g * light << 10 | b * light << 20;
        });
        for (let i = 0; i < sums.length; i++) {
          const sum = sums[i] + table[pixels[i]], over = sum & 0x10040100;
          sums[i] = (sum | over - (over >> 8)) & 0xff3fcff;
        }
      });
      const image = new ImageData(greys[0].width, greys[0].height), data = image.data;
      for (let i = 0; i < sums.length; i++) {
        data[4 * i] = sums[i] & 255;
        data[4 * i + 1] = sums[i] >> 10 & 255;
        data[4 * i + 2] = sums[i] >> 20;
        data[4 * i + 3] = 255;
      }
      return createImageBitmap(image);
    });
  }

  // draw paints the square of the image from left and top, at scale canvas pixels for each of its own.
  async draw(canvas, left, top, scale) {
    const { finest, coarsest, tile } = this.page, turn = canvas.turn = {};
    const level = Math.min(Math.max(Math.floor(-Math.log2(scale)), finest), coarsest), span = tile * 2 ** level;
    const places = [], reach = canvas.width / scale;
    for (let y = Math.floor(top / span); y * span < top + reach; y++) {
      for (let x = Math.floor(left / span); x * span < left + reach; x++) places.push([x, y]);
    }
    const tiles = await Promise.all(places.map(([x, y]) => this.tile(level, x, y)));
    if (canvas.turn !== turn) return; // A later call has the canvas.
    const context = canvas.getContext("2d"), stretch = scale * 2 ** level;
    context.reset();
    places.forEach(([x, y], i) => {
      const bitmap = tiles[i];
      if (bitmap) context.drawImage(bitmap, (x * span - left) * scale, (y * span - top) * scale, bitmap.width * stretch, bitmap.height * stretch);
    });
  }
}
