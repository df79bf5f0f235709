// Input widget with a fixed number of one-word boxes. The first box is reused across trials, so
// that a phone's keyboard stays open.

const list = document.querySelector("#boxes");
const getFields = () => [...list.querySelectorAll("input")];

export class BoxesWidget {
  constructor() {
    this.times = [];
    this.resize(1);
    list.addEventListener("click", ({ target }) => {
      if (!target.matches(".suggestion")) return;
      const field = target.closest("li").querySelector("input");
      field.value = target.dataset.word;
      field.focus();
      field.dispatchEvent(new InputEvent("input", { bubbles: true }));
      field.dispatchEvent(new Event("change", { bubbles: true }));
    });
  }

  resize(count) {
    while (list.children.length > count) list.lastElementChild.remove();
    for (let number = list.children.length + 1; number <= count; number++) {
      const box = document.querySelector("#box").content.firstElementChild.cloneNode(true);
      const [label, field, note] = box.querySelectorAll("label, input, .note");
      label.textContent = label.textContent.replace("#", number);
      label.htmlFor = field.id = `word-${number}`;
      note.id = `note-${number}`;
      field.setAttribute("aria-describedby", `${note.id}${number === 1 ? " prompts" : ""}`);
      list.append(box);
    }
  }

  clear() {
    getFields()[0].focus();
    this.load({ n: getFields().length, draft: {} });
  }

  load({ n, draft }) {
    this.resize(n ?? 1);
    this.times = draft.word_ms ?? [];
    getFields().forEach((field, index) => {
      field.value = draft.words?.[index] ?? "";
      this.setStatus(index, {});
    });
    (getFields().find((field) => !field.value) ?? getFields()[0]).focus();
  }

  get payload() {
    const words = getFields().map((field) => field.value);
    return { words, word_ms: words.map((word, index) => (word && this.times[index]) || null) };
  }

  get hasBlanks() {
    return getFields().some((field) => !field.value.trim());
  }

  handleInput(field, ms) {
    const index = getFields().indexOf(field);
    this.times[index] = ms;
    this.setStatus(index, {});
  }

  /** Focus the box after `field`. Return false if `field` is the last. */
  advance(field) {
    const next = getFields()[getFields().indexOf(field) + 1];
    next?.focus();
    return Boolean(next);
  }

  showWordStatuses(statuses) {
    statuses.forEach((wordStatus, index) => wordStatus.status === "empty" || this.setStatus(index, wordStatus));
  }

  showRefusals(refusals) {
    for (const { index, reason } of refusals) {
      // Keep a refusal from the meter, which may include a spelling suggestion.
      if (list.children[index].dataset.status !== "refused") {
        this.setStatus(index, { status: "refused", reason });
      }
    }
    getFields()[refusals[0].index].focus();
  }

  setStatus(index, { status = "", reason = "", suggestion }) {
    const box = list.children[index];
    const [field, text, button] = box.querySelectorAll("input, .reason, .suggestion");
    box.dataset.status = status;
    field.setAttribute("aria-invalid", status === "refused");
    text.textContent = reason;
    button.hidden = !suggestion;
    button.dataset.word = suggestion ?? "";
    button.textContent = button.dataset.label.replace("#", suggestion);
  }
}
