// Input widget with one box, and an editable list of the ideas entered so far.

import { startCooldown } from "../cooldown.js";

const MAX_IDEAS = 199; // The server accepts 200, including the text still in the box.
const field = document.querySelector("#idea");
const list = document.querySelector("#ideas");
const dispatchInput = () => field.dispatchEvent(new InputEvent("input", { bubbles: true }));

export class IdeasWidget {
  ideas = []; // In order of entry. An edit keeps an idea's index and time.

  clear() {
    this.load({ draft: {} });
  }

  /** Restore `draft`. A last word without a time is the text that was still in the box. */
  load({ draft: { words = [], word_ms: times = [] } }) {
    field.focus();
    this.ideas = [];
    list.replaceChildren();
    field.value = "";
    words.forEach((text, index) => {
      const ms = times[index] ?? null;
      if (ms === null && index === words.length - 1) field.value = text;
      else this.add(text, ms);
    });
  }

  add(text, ms) {
    const item = document.querySelector("#idea-item").content.firstElementChild.cloneNode(true);
    const idea = { text, ms, item };
    item.querySelector("[data-edit]").onclick = () => this.openEditor(idea);
    item.querySelector("[data-remove]").onclick = () => {
      field.focus();
      this.remove(idea);
      dispatchInput();
      startCooldown(); // The next idea's button is now under the pointer.
    };
    this.draw(idea);
    this.ideas.push(idea);
    list.prepend(item);
  }

  draw({ text, item }) {
    item.querySelector("span").textContent = text;
    for (const button of item.querySelectorAll("button")) {
      button.setAttribute("aria-label", button.dataset.label.replace("#", () => text));
    }
  }

  remove(idea) {
    this.ideas = this.ideas.filter((other) => other !== idea);
    idea.item.remove();
  }

  /** Replace the text of `idea` with a box until that loses the focus. A blank text removes it. */
  openEditor(idea) {
    if (idea.item.querySelector("input")) return field.focus();
    const editor = Object.assign(field.cloneNode(), { id: "", value: idea.text });
    editor.setAttribute("aria-label", idea.item.querySelector("[data-edit]").getAttribute("aria-label"));
    editor.oninput = () => (idea.text = editor.value);
    editor.onblur = () => {
      editor.onblur = null;
      if (idea.text.trim()) this.draw(idea);
      else this.remove(idea);
    };
    idea.item.querySelector("span").replaceChildren(editor);
    editor.focus();
  }

  get payload() {
    const ideas = [...this.ideas, { text: field.value, ms: null }].filter(({ text }) => text.trim());
    return { words: ideas.map(({ text }) => text), word_ms: ideas.map(({ ms }) => ms) };
  }

  // Another idea can always be added, so submitting early always needs confirmation.
  hasBlanks = true;

  handleInput() {}

  /** Add the text in the box as an idea, unless `source` is an editor, which this only closes. */
  advance(source = field, ms) {
    if (source === field && field.value.trim() && this.ideas.length < MAX_IDEAS) {
      this.add(field.value, ms);
      field.value = "";
      dispatchInput();
    }
    field.focus();
    return true;
  }
}
