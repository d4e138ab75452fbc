// The words and numbers that describe the cursor. A length is in millimetres only if it is known.

import { axisValue, unitOf } from "../viewer/units.js";

/** @import { Beam, SectionLayout, SweepFacts } from "../server/replies.js" */
/** @import { EchoDisplay } from "./display.js" */

/**
 * @param {SweepFacts} facts
 * @param {number} amplitude
 */
export function amplitudeText(facts, amplitude) {
  if (Number.isNaN(amplitude)) {
    return "no data";
  }
  return facts.is_in_percent
    ? `${amplitude.toFixed(1)} %`
    : `value ${Number(amplitude.toPrecision(4))}`;
}

/**
 * @param {Beam} beam
 * @param {number} columns
 */
export function alongText({ axes }, columns) {
  return `${(Math.abs(columns) * (axes.columns?.step ?? 1)).toFixed(1)} ${unitOf(axes.columns)} along`;
}

/** @param {SectionLayout} section */
export function offsetName(section) {
  return section.is_from_centreline ? "offset" : "distance ahead";
}

/**
 * @param {EchoDisplay} display
 * @param {number | null} amplitude At the cursor. It is null until that is known.
 */
export function cursorText(display, amplitude) {
  const { facts, beam, cursor, cursorPlace, cursorReference } = display;
  const { columns } = beam.axes;
  const position = axisValue(columns, cursor.column + 0.5);
  const along = Number(cursorPlace?.along.toFixed(1) ?? 0);
  const phrases = [
    columns ? `position ${position.toFixed(1)} mm` : `column ${cursor.column}`,
    columns && along !== 0 && `reflector at ${(position + along).toFixed(1)} mm`,
    ...placePhrases(display),
    amplitude !== null && amplitudeText(facts, amplitude),
  ];
  if (amplitude && cursorReference) {
    const decibels = 20 * Math.log10(Math.abs(amplitude) / cursorReference);
    phrases.push(`${decibels > 0 ? "+" : ""}${decibels.toFixed(1)} dB to ref.`);
  }
  return phrases.filter(Boolean).join(" · ");
}

/** @param {EchoDisplay} display */
function placePhrases({ facts, beam, cursor, cursorPlace, cursorDepthRow, rows }) {
  if (cursorPlace && facts.section) {
    return [
      `${Number(beam.angle_deg?.toFixed(1))}°`,
      `depth ${cursorPlace.depth.toFixed(1)} mm`,
      `${offsetName(facts.section)} ${cursorPlace.offset.toFixed(1)} mm`,
      cursorPlace.leg !== null && `leg ${cursorPlace.leg}`,
      `path ${cursorPlace.path.toFixed(1)} mm`,
    ];
  }
  const depth = rows.depthAt(cursorDepthRow);
  const time = axisValue(beam.axes.rows, cursor.row + 0.5).toFixed(2);
  return [
    beam.axes.rows ? `time ${time} ${beam.axes.rows.unit}` : `row ${cursor.row}`,
    depth !== null && `depth ${depth.toFixed(1)} mm`,
  ];
}
