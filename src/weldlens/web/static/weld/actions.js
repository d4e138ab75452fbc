// What an inspector does on the weld page, by key or by button: move about, and decide on marks.

import { isFlaw, scanBoxOf } from "./review.js";
import { askForComment, askToSign } from "./weld-dialogs.js";

/** @import { Box, Mark, MarkEdit } from "../server/replies.js" */
/** @import { Viewer } from "../viewer/viewer.js" */
/** @import { Review } from "./review.js" */

export class Actions {
  #review;
  #viewer;
  /**
   * The marks whose decision is still on its way to the server.
   * @type {WeakSet<Mark>}
   */
  #beingSaved = new WeakSet();
  /**
   * A newly drawn mark gets the class that was given last.
   * @type {string | null}
   */
  #lastClass = null;

  /**
   * @param {Review} review
   * @param {Viewer} viewer
   */
  constructor(review, viewer) {
    this.#review = review;
    this.#viewer = viewer;
  }

  /**
   * Chooses a mark, or none, and leaves the view as it is.
   * @param {string | null} markId
   */
  choose(markId) {
    // A tool that was taken up for one mark must not change another.
    if (markId !== this.#review.chosenMarkId && this.#viewer.tool?.changes) {
      this.#viewer.setTool(null);
    }
    this.#review.chosenMarkId = markId;
    return this.#review.onChange();
  }

  /**
   * Chooses a mark and brings it into view.
   * @param {Mark} mark
   */
  async goTo(mark) {
    this.#review.scanIndex = mark.edit.scan;
    await this.choose(mark.edit.id);
    const { chosenMark } = this.#review;
    if (chosenMark) {
      await this.#viewer.display?.focusOn(scanBoxOf(chosenMark));
    }
  }

  /**
   * Goes to the next or the previous mark, and round from one end of the list to the other.
   * @param {1 | -1} direction
   */
  async stepMark(direction) {
    const { marks, chosenMark } = this.#review;
    let index = direction > 0 ? 0 : -1;
    if (chosenMark) {
      index = (marks.indexOf(chosenMark) + direction) % marks.length;
    }
    const mark = marks.at(index);
    if (mark) {
      await this.goTo(mark);
    }
  }

  /**
   * The chosen mark stays chosen in the other beams of its sweep.
   * @param {number} index
   */
  showScan(index) {
    const review = this.#review;
    if (index >= 0 && index < review.scans.length) {
      // Within a sweep only the cursor moves, and the panels stay as they are.
      if (this.#viewer.display?.holds(index)) {
        return this.#viewer.display.showScan(index);
      }
      review.scanIndex = index;
      if (review.scan?.sweep !== review.scans.at(review.chosenMark?.edit.scan ?? index)?.sweep) {
        review.chosenMarkId = null;
      }
    }
    return review.onChange();
  }

  /** @param {1 | -1} direction */
  stepScan(direction) {
    return this.showScan(this.#review.scanIndex + direction);
  }

  /** @param {1 | -1} direction */
  async stepShot(direction) {
    const review = this.#review;
    const shots = review.record.shots.filter((shot) => shot.active);
    const index = shots.findIndex((shot) => shot.id === review.shot?.id) + direction;
    if (index >= 0 && index < shots.length) {
      await review.load(shots[index].id);
    }
  }

  confirm() {
    return this.#decideAndMoveOn("confirmed");
  }

  /** A model's call stays on record as rejected, but a mark that a person drew is removed. */
  reject() {
    const { drawn } = this.#review.requireEditableMark();
    return this.#decideAndMoveOn(drawn ? "removed" : "rejected");
  }

  /**
   * Confirms the chosen mark as this class.
   * @param {string | undefined} name It is undefined for a digit key that has no class.
   */
  async classify(name) {
    if (name) {
      this.#lastClass = name;
      await this.#changeChosen({ name, state: "confirmed" });
    }
  }

  /** @param {Box} box */
  resize(box) {
    return this.#changeChosen({ box, state: "confirmed" });
  }

  /** @param {Box} box Its top and bottom are the tips. */
  placeTips([, top, , bottom]) {
    return this.#changeChosen({ tips: [top, bottom], state: "confirmed" });
  }

  /** @param {Box} box */
  drawMark(box) {
    const name = this.#lastClass ?? this.#review.classes[0];
    return this.#review.saveMark(null, { box, name, state: "confirmed" });
  }

  comment() {
    askForComment(this.#review.requireEditableMark(), (changes) => this.#changeChosen(changes));
  }

  undo() {
    return this.#review.undo();
  }

  async sign() {
    await this.#review.finishSaving();
    askToSign(this.#review);
  }

  /** @param {Partial<MarkEdit>} changes */
  #changeChosen(changes) {
    return this.#review.saveMark(this.#review.requireEditableMark().edit.id, changes);
  }

  /**
   * Saves a decision, and without waiting for the server goes to the next mark that needs one.
   * @param {MarkEdit["state"]} state
   */
  async #decideAndMoveOn(state) {
    const decided = this.#review.requireEditableMark();
    const saving = this.#changeChosen({ state });
    this.#beingSaved.add(decided);
    const { marks } = this.#review;
    const index = marks.indexOf(decided);
    const inOrderFromHere = [...marks.slice(index), ...marks.slice(0, index)];
    const next = inOrderFromHere.find(
      (mark) => mark.edit.state === "proposed" && isFlaw(mark) && !this.#beingSaved.has(mark),
    );
    await Promise.all([saving, next && this.goTo(next)]);
  }
}
