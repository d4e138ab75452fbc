// One weld under review: what is open and chosen, and the saves that change it.

import { RefusalError } from "../server/connection.js";
import { getShot, getWeld, saveMark } from "../server/routes.js";

/** @import * as Reply from "../server/replies.js" */

/** The server gives this status when someone else changed the weld first. */
const CONFLICT = 409;

/** The class of echoes from the weld's own shape. They are listed, but are not flaws. */
export const GEOMETRY = "geometry";

/** @param {Reply.Mark} mark */
export function isFlaw({ edit }) {
  return edit.name !== GEOMETRY && edit.state !== "rejected";
}

/**
 * Returns the scan that lists a mark, and its box there.
 * @param {Reply.Mark} mark
 */
export function scanBoxOf({ edit, found }) {
  return { scan: edit.scan, box: edit.box ?? found.box };
}

/**
 * Returns how a mark stands, which decides its colour.
 * @param {Reply.Mark} mark
 */
export function standingOf({ edit }) {
  if (edit.state === "rejected") {
    return "rejected";
  }
  if (edit.name === GEOMETRY) {
    return "geometry";
  }
  return edit.state === "confirmed" ? "confirmed" : "undecided";
}

/**
 * Fetches a weld and one of its shots, which is by default the first that needs a decision.
 * @param {string} weldId
 * @param {string} [shotId]
 */
async function fetchWeldAndShot(weldId, shotId) {
  // The weld is read first, so that its version is never newer than the marks on the screen.
  const record = await getWeld(weldId);
  const active = record.shots.filter((shot) => shot.active);
  const firstChoice =
    active.find((shot) => shot.summary?.undecided) ?? active.at(0) ?? record.shots.at(0);
  const wantedId = shotId ?? firstChoice?.id;
  return { record, opened: wantedId ? await getShot(wantedId) : null };
}

export class Review {
  /** Which of the open shot's scans is shown. */
  scanIndex = 0;
  /** @type {string | null} */
  chosenMarkId = null;
  /**
   * The ids of the shots that were opened. A weld is signed only once all were.
   * @type {Set<string>}
   */
  seenShots = new Set();
  /**
   * This is called, and awaited, after every change.
   * @type {() => Promise<void>}
   */
  onChange = async () => {};
  /**
   * It is null for a weld that has no shot yet.
   * @type {Reply.OpenedShot | null}
   */
  #opened = null;
  /**
   * Each entry is the edit that takes one change back.
   * @type {{shotId: string, edit: Partial<Reply.MarkEdit>}[]}
   */
  #undoStack = [];
  /** @type {Promise<unknown>} */
  #lastSave = Promise.resolve();

  /** @param {string} weldId */
  static async open(weldId) {
    const { record, opened } = await fetchWeldAndShot(weldId);
    return new Review(record, opened);
  }

  /**
   * @param {Reply.WeldRecord} record
   * @param {Reply.OpenedShot | null} opened
   */
  constructor(record, opened) {
    this.record = record;
    this.#setOpened(opened);
  }

  get weld() {
    return this.record.weld;
  }

  get isSigned() {
    return this.weld.signature !== null;
  }

  get shot() {
    return this.#opened?.shot;
  }

  get scans() {
    return this.#opened?.scans ?? [];
  }

  get scan() {
    return this.scans.at(this.scanIndex);
  }

  /** The marks of all the open shot's scans. */
  get marks() {
    return this.#opened?.marks ?? [];
  }

  get chosenMark() {
    return this.marks.find((mark) => mark.edit.id === this.chosenMarkId);
  }

  /** The classes that a mark of the open shot can be given. */
  get classes() {
    return this.#opened?.classes ?? [];
  }

  /** Returns the open shot, or throws if the weld has none. */
  requireShot() {
    if (!this.shot) {
      throw new Error("The weld has no shot.");
    }
    return this.shot;
  }

  /** Throws, with the reason, unless the open shot's marks can be changed. */
  requireEditable() {
    if (this.isSigned) {
      throw new Error("The weld is signed. Reopen it to change it.");
    }
    if (this.shot?.state !== "ready") {
      throw new Error("This shot has not been inspected.");
    }
  }

  /** Returns the chosen mark, or throws if there is none or it cannot be changed. */
  requireEditableMark() {
    this.requireEditable();
    if (!this.chosenMark) {
      throw new Error("Choose an indication first: click it, or press N.");
    }
    return this.chosenMark;
  }

  /** Reads the weld again, and opens a shot, which is by default the one that is open. */
  async load(shotId = this.shot?.id) {
    const { record, opened } = await fetchWeldAndShot(this.weld.id, shotId);
    // Someone else's change may be in a shot that was looked at before it.
    if (record.weld.version !== this.weld.version) {
      this.seenShots.clear();
    }
    this.record = record;
    this.#setOpened(opened);
    await this.onChange();
  }

  /** @param {Reply.OpenedShot | null} opened */
  #setOpened(opened) {
    if (opened?.shot.id !== this.shot?.id) {
      this.scanIndex = 0;
      this.chosenMarkId = null;
    }
    this.#opened = opened;
    if (opened && opened.shot.state !== "waiting") {
      this.seenShots.add(opened.shot.id);
    }
  }

  /** Reads the weld again if one of its shots is still being inspected. */
  async refreshWhileInspecting() {
    if (this.record.shots.some((shot) => shot.state === "waiting")) {
      await this.#inTurn(() => this.load());
    }
  }

  /** Waits for the saves that are under way, and throws if one of them fails. */
  async finishSaving() {
    await this.#lastSave;
  }

  /**
   * Runs saves one at a time, each with the version that the one before returned, so that keys may
   * be pressed at any pace. If one fails, those that wait behind it fail too without being sent,
   * because they were decided on a screen that was out of date.
   * @template Result
   * @param {() => Promise<Result>} save
   * @returns {Promise<Result>}
   */
  #inTurn(save) {
    const turn = this.#lastSave.then(save).catch(async (error) => {
      if (error instanceof RefusalError && error.status === CONFLICT) {
        this.#undoStack = [];
        await this.load();
      }
      throw error;
    });
    this.#lastSave = turn;
    turn.catch(() => {
      // Once the last save in line has failed, later ones start afresh.
      if (this.#lastSave === turn) {
        this.#lastSave = Promise.resolve();
      }
    });
    return turn;
  }

  /**
   * Saves a change to the weld or to a shot, and reads the weld again.
   * @param {(version: number) => Promise<Reply.Weld>} send It is given the weld's version.
   */
  save(send) {
    return this.#inTurn(async () => {
      const saved = await send(this.weld.version);
      // Starting a repair returns another weld.
      if (saved.id === this.weld.id) {
        this.record.weld = saved;
      }
      await this.load();
      return saved;
    });
  }

  /**
   * Changes a mark.
   * @param {string | null} markId With null, a new mark is drawn on the scan that is shown.
   * @param {Partial<Reply.MarkEdit>} changes
   */
  saveMark(markId, changes, { isUndo = false, shotId = this.requireShot().id } = {}) {
    const { scanIndex } = this;
    return this.#inTurn(async () => {
      if (shotId !== this.shot?.id) {
        await this.load(shotId);
      }
      const before = this.marks.find((mark) => mark.edit.id === markId)?.edit;
      const edit = { scan: scanIndex, ...before, ...changes };
      const reply = await saveMark(shotId, { ...edit, version: this.weld.version });
      if (!isUndo) {
        // A mark that was just drawn is taken back by removing it.
        this.#undoStack.push({
          shotId,
          edit: before ?? { ...edit, id: reply.saved, state: "removed" },
        });
      }
      if (isUndo || markId === null) {
        this.chosenMarkId = reply.saved;
        this.scanIndex = edit.scan;
      }
      this.#takeSavedMark(reply);
      await this.onChange();
    });
  }

  /** @param {Reply.SavedMark} reply */
  #takeSavedMark({ weld, shot, scans, marks }) {
    this.#opened = { shot, scans, marks, classes: this.classes };
    this.record.weld = weld;
    const listed = this.record.shots.find(({ id }) => id === shot.id);
    if (listed) {
      listed.summary = shot.summary;
    }
  }

  /** Takes back the last change to a mark. That is itself a change, so the history keeps both. */
  async undo() {
    await this.finishSaving();
    const last = this.#undoStack.pop();
    if (!last) {
      throw new Error("Nothing to undo.");
    }
    await this.saveMark(last.edit.id ?? null, last.edit, { isUndo: true, shotId: last.shotId });
  }
}
