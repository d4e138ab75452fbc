// The gates. Each is a range of unfolded depths, so it covers the same metal in every beam.

import { rowsWhere } from "./lookup.js";

/** @import { Span, Track } from "../server/replies.js" */
/** @import { Tint } from "../viewer/pen.js" */

/**
 * `share` is how high the gate is drawn in the A-scan. It hides no echo below it.
 * @type {{name: string, tint: Tint, share: number}[]}
 */
const STYLES = [
  { name: "A", tint: "gate-a", share: 0.25 },
  { name: "B", tint: "gate-b", share: 0.45 },
];
const SHORTEST_MM = 0.1;

export class Gate {
  /** @type {{track: Track, depths: Span, rows: Span | null} | null} */
  #latest = null;

  /**
   * @param {Span} depths
   * @param {(typeof STYLES)[number]} style
   */
  constructor(depths, { name, tint, share }) {
    this.depths = depths;
    this.name = name;
    this.tint = tint;
    this.share = share;
  }

  /** @param {Track} track */
  rowsIn(track) {
    const [top, bottom] = this.depths;
    const kept = this.#latest;
    if (kept?.track === track && kept.depths === this.depths) {
      return kept.rows;
    }
    const rows = rowsWhere(track, (_, unfolded) => unfolded >= top && unfolded <= bottom);
    this.#latest = { track, depths: this.depths, rows };
    return rows;
  }
}

export class Gates {
  #onChange;

  /**
   * @param {Span[]} depths There are none where echoes cannot be placed.
   * @param {() => void} onChange
   */
  constructor(depths, onChange) {
    this.all = depths.map((span, index) => new Gate(span, STYLES[index]));
    /** The gate that the C-scan shows. */
    this.followed = this.all.at(0);
    this.#onChange = onChange;
  }

  followNext() {
    this.followed = this.all.find((gate) => gate !== this.followed);
    this.#onChange();
  }

  /**
   * Moves a gate, which the C-scan then follows.
   * @param {Gate} gate
   * @param {Span} ends In either order.
   */
  set(gate, ends) {
    const [top, bottom] = ends.map((end) => Number(end.toFixed(1))).sort((a, b) => a - b);
    gate.depths = [top, bottom > top ? bottom : Number((top + SHORTEST_MM).toFixed(1))];
    this.followed = gate;
    this.#onChange();
  }
}
