// One scan's tiles. They keep all 16 bits, and become grey only through the present window.
import { request } from "./api.js";

const MOST_KEPT = 500;

export class Tiles {
  constructor(path, facts, arrived) {
    Object.assign(this, { path, facts, arrived, kept: new Map(), greys: new Uint32Array(65536), version: 0 });
  }

  setWindow(low, high, inverted) {
    for (let value = 0; value < 65536; value++) {
      const grey = Math.max(0, Math.min(255, Math.round((255 * (value - low)) / (high - low))));
      this.greys[value] = 0xff000000 | (0x010101 * (inverted ? 255 - grey : grey));
    }
    this.version++;
  }

  /** The tile if it is here; otherwise it is sent for. */
  get(level, row, column) {
    const key = `${level}/${row}/${column}`;
    let tile = this.kept.get(key);
    this.kept.delete(key);
    if (!tile) {
      const size = this.facts.tile;
      tile = { width: Math.min(size, Math.ceil(this.facts.shape[1] / 2 ** level) - column * size) };
      request(`${this.path}/tiles/${key}`).then((response) => response.arrayBuffer()).then((bytes) => {
        tile.values = new Uint16Array(bytes);
        this.arrived();
      }, () => setTimeout(() => { this.kept.delete(key); this.arrived(); }, 2000));
    }
    this.kept.set(key, tile);
    if (this.kept.size > MOST_KEPT) this.kept.delete(this.kept.keys().next().value);
    return tile.values ? tile : null;
  }

  picture(tile) {
    if (tile.version !== this.version) {
      const pixels = new ImageData(tile.width, tile.values.length / tile.width), packed = new Uint32Array(pixels.data.buffer);
      for (let index = 0; index < packed.length; index++) packed[index] = this.greys[tile.values[index]];
      tile.canvas ??= new OffscreenCanvas(pixels.width, pixels.height);
      tile.canvas.getContext("2d").putImageData(pixels, 0, 0);
      tile.version = this.version;
    }
    return tile.canvas;
  }

  /** From the finest tile that is here. */
  valueAt(x, y) {
    const size = this.facts.tile;
    for (let level = 0; level < this.facts.levels; level++) {
      const [column, row] = [x, y].map((place) => Math.floor(place / 2 ** level));
      const tile = this.kept.get(`${level}/${Math.floor(row / size)}/${Math.floor(column / size)}`);
      if (tile?.values) return tile.values[(row % size) * tile.width + (column % size)];
    }
    return undefined;
  }
}
