// Reads the server's tables of where each row lies. The server follows the sound and folds it, and
// the page only looks up what it was sent.

/** @import { Point, Span, TofdFacts, Track } from "../server/replies.js" */
/** @import { Processing } from "../server/routes.js" */

/**
 * Returns the index of the last knot at or before a place, but never that of the last knot of all.
 * @param {number[]} knots In rising order.
 * @param {number} place
 */
function knotBefore(knots, place) {
  let [low, high] = [0, knots.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    [low, high] = knots[middle] <= place ? [middle, high] : [low, middle];
  }
  return low;
}

/**
 * Returns the value on the line between two knots. Past the ends, it is the value at the end.
 * @param {number[]} knots In rising order.
 * @param {number[]} values One for each knot.
 * @param {number} place
 */
export function lookUp(knots, values, place) {
  const index = knotBefore(knots, place);
  const next = Math.min(index + 1, knots.length - 1);
  const share = (place - knots[index]) / (knots[next] - knots[index] || 1);
  return values[index] + Math.min(Math.max(share, 0), 1) * (values[next] - values[index]);
}

/**
 * @param {Track} track
 * @param {number} row
 */
export function placeAt(track, row) {
  const at = (/** @type {number[]} */ values) => lookUp(track.rows, values, row);
  return {
    path: at(track.path_mm),
    offset: at(track.offset_mm),
    depth: at(track.depth_mm),
    unfolded: at(track.unfolded_mm),
    along: at(track.along_mm),
    leg: track.leg[track.rows.findLastIndex((knot) => knot <= row)] ?? null,
  };
}

/**
 * Returns the row at which each leg after the first starts.
 * @param {Track} track
 */
export function reflectionsOf({ rows, leg }) {
  const knots = rows.map((row, index) => ({ row, leg: leg[index] }));
  return knots.filter((knot, index) => index > 0 && knot.leg !== leg[index - 1]);
}

/**
 * Returns the first row that passes a test and the row after the last, or null if none does.
 * @param {Track} track
 * @param {(offset: number, unfolded: number) => boolean} isWanted
 * @returns {Span | null}
 */
export function rowsWhere({ rows, offset_mm, unfolded_mm }, isWanted) {
  /** @type {Span | null} */
  let span = null;
  for (let row = 0; row <= rows[rows.length - 1]; row++) {
    if (isWanted(lookUp(rows, offset_mm, row), lookUp(rows, unfolded_mm, row))) {
      span = [span ? span[0] : row, row + 1];
    }
  }
  return span;
}

/**
 * Returns the row of a beam that is nearest to a point of the S-scan, and how far from it that is.
 * @param {Track} track
 * @param {Point} point
 */
export function nearestRow({ rows, offset_mm, unfolded_mm }, [offset, unfolded]) {
  let nearest = { row: 0, distance: Number.POSITIVE_INFINITY };
  for (let knot = 1; knot < rows.length; knot++) {
    const [aheadX, aheadY] = [offset_mm, unfolded_mm].map((own) => own[knot] - own[knot - 1]);
    const [toX, toY] = [offset - offset_mm[knot - 1], unfolded - unfolded_mm[knot - 1]];
    const along = (toX * aheadX + toY * aheadY) / (aheadX ** 2 + aheadY ** 2 || 1);
    const share = Math.min(Math.max(along, 0), 1);
    const distance = Math.hypot(toX - share * aheadX, toY - share * aheadY);
    if (distance < nearest.distance) {
      const row = Math.round(rows[knot - 1] + share * (rows[knot] - rows[knot - 1]));
      nearest = { row, distance };
    }
  }
  return nearest;
}

/**
 * The rows of the B-scan's picture. They are the scan's own, unless a TOFD scan is straightened or
 * shows only its wall. Rows are counted as in a box, so the first sample's centre is at 0.5.
 */
export class PictureRows {
  #tofd;
  #edges;
  #lags;

  /**
   * @param {number} scanRows
   * @param {TofdFacts | null} tofd
   * @param {Processing} processing
   */
  constructor(scanRows, tofd, processing) {
    this.#tofd = tofd;
    this.#edges = tofd && processing.wall_only ? [...tofd.wall_rows.keys()] : null;
    this.#lags = tofd?.[processing.wall_only ? "depth_lag" : "lateral_lag"] ?? [];
    this.isStraightened = processing.straightened || processing.wall_only;
    this.count = this.#edges ? this.#edges.length - 1 : scanRows;
  }

  /**
   * Returns the rows by which straightening moves most of these columns up.
   * @param {Span} columns
   */
  lagOver([left, right]) {
    const lags = Float64Array.from(this.#lags.slice(Math.max(left, 0), Math.ceil(right)));
    return lags.sort()[lags.length >> 1] ?? 0;
  }

  /**
   * @param {number} row Of the scan.
   * @param {number} lag
   */
  toPicture(row, lag) {
    const straight = this.isStraightened ? row - lag : row;
    return this.#tofd && this.#edges
      ? lookUp(this.#tofd.wall_rows, this.#edges, straight)
      : straight;
  }

  /**
   * @param {number} pictureRow
   * @param {number} lag
   */
  toScan(pictureRow, lag) {
    const straight =
      this.#tofd && this.#edges
        ? lookUp(this.#edges, this.#tofd.wall_rows, pictureRow)
        : pictureRow;
    return this.isStraightened ? straight + lag : straight;
  }

  /**
   * Returns the depth of a TOFD scan's row. There is none outside the wall, or with no calibration.
   * @param {number} row Of the scan, less its column's `depth_lag`.
   */
  depthAt(row) {
    const tofd = this.#tofd;
    if (!tofd?.depth_mm || row > tofd.wall_rows[tofd.wall_rows.length - 1]) {
      return null;
    }
    return lookUp(tofd.wall_rows, tofd.depth_mm, row);
  }
}
