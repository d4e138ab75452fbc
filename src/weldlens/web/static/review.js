// One weld under review: what is open, and the saves that change it.
import { get, post } from "./api.js";

export const isFlaw = ({ edit }) => edit.name !== "geometry" && edit.state !== "rejected";

export class Review {
  constructor(key, changed) {
    Object.assign(this, { key, changed, seen: new Set(), undone: [], saving: Promise.resolve(), marks: [], scans: [], classes: [], index: 0 });
  }

  get weld() { return this.record.weld; }
  get scan() { return this.scans[this.index]; }
  get mark() { return this.marks.find(({ edit }) => edit.id === this.chosen); }
  get locked() { return Boolean(this.weld.signature); }

  /** The weld is read first, so that its version is never newer than the marks on the screen. */
  async load(shot = this.shot?.id) {
    const record = await get(`welds/${this.key}`);
    const active = record.shots.filter((one) => one.active);
    shot ??= (active.find((one) => one.summary?.undecided) ?? active[0] ?? record.shots[0])?.id;
    const opened = shot ? await get(`shots/${shot}`) : {};
    // Someone else's change may be in a shot that was looked at before it.
    if (this.record && record.weld.version !== this.weld.version) this.seen.clear();
    if (shot !== this.shot?.id) Object.assign(this, { index: 0, chosen: null });
    Object.assign(this, { record }, opened);
    if (shot && this.shot.state !== "waiting") this.seen.add(shot);
    await this.changed();
  }

  /** Saves go one at a time, each with the version that the last returned, so keys may be pressed at any pace. */
  inTurn(save) {
    const turn = this.saving.then(save).catch(async (error) => {
      if (error.status === 409) {
        this.undone = [];
        await this.load();
      }
      throw error;
    });
    // After a failure, what was queued behind it was decided on a screen that is out of date.
    const waiting = (this.saving = turn.catch((error) => {
      if (this.saving === waiting) this.saving = Promise.resolve();
      throw error;
    }));
    waiting.catch(() => {});
    return turn;
  }

  /** An edit of the weld or of a shot. */
  send(path, values = {}) {
    return this.inTurn(async () => {
      const saved = await post(path, { ...values, version: this.weld.version });
      if (saved.id === this.key) this.record.weld = saved;
      await this.load();
      return saved;
    });
  }

  /** Changes the mark `id`, or draws a new one. */
  saveMark(id, changes, { undoing = false, shot = this.shot.id } = {}) {
    const scan = this.index;
    return this.inTurn(async () => {
      if (shot !== this.shot.id) await this.load(shot);
      const before = this.marks.find(({ edit }) => edit.id === id)?.edit, edit = { scan, ...before, ...changes };
      const { weld, saved, ...opened } = await post(`shots/${shot}/marks`, { ...edit, version: this.weld.version });
      if (!undoing) this.undone.push({ shot, edit: before ?? { ...edit, id: saved, state: "removed" } });
      if (undoing || !id) this.chosen = saved;
      Object.assign(this, opened);
      this.record.weld = weld;
      this.record.shots.find((one) => one.id === shot).summary = opened.shot.summary;
      await this.changed();
    });
  }

  /** Itself a change, so the record keeps both. */
  async undo() {
    await this.saving;
    const last = this.undone.pop();
    if (!last) throw new Error("Nothing to undo.");
    await this.saveMark(last.edit.id, last.edit, { undoing: true, shot: last.shot });
  }
}
