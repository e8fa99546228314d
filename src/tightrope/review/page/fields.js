// Each track's answers. A form draws itself from `cells`, and says what they lack of a whole verdict.
// Text only ever enters the page as text nodes.

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function button(className, key, pressed, onclick, ...children) {
  const element = Object.assign(make("button", className, ...children), { onclick });
  if (key) element.dataset.key = key;
  element.setAttribute("aria-pressed", pressed);
  return element;
}

const meaning = (text) => make("span", "meaning", text[0].toUpperCase() + text.slice(1));

function choice(field, index, pressed, onclick, votes, holds) {
  const tally = votes.length ? `${votes.filter(holds).length} of ${votes.length}` : "";
  const key = String(index + 1);
  return button("choice", key, pressed, onclick,
    make("kbd", "", key), make("b", "", field.title), make("span", "votes", tally), meaning(field.meaning));
}

function optionsOf(task) {
  const lettered = task.options.map((text, index) => [String.fromCharCode(65 + index), text]);
  return lettered.length ? [...lettered, ["none", "Neither, or unclear"]] : [];
}

const FORMS = {
  choice: {
    blank: () => ({}),
    missing: () => ["a choice"],
    draw: (section, task, { cells }, set, save) => section.fields.map((field, index) => choice(
      field, index, cells.label === field.name, () => save({ label: field.name }),
      task.votes, (vote) => vote.label === field.name)),
  },

  marks: {
    blank: (section) => Object.fromEntries(section.fields.map((field) => [field.name, "no"])),
    missing: () => [],
    draw: (section, task, { cells }, set) => section.fields.map((field, index) => choice(
      field, index, cells[field.name] === "yes", () => set(field.name, cells[field.name] === "yes" ? "no" : "yes"),
      task.votes, (vote) => vote[field.name] === "yes")),
  },

  scales: {
    blank: () => ({}),
    missing: (section, task, cells) => [
      ...section.fields.filter((field) => !(field.name in cells)).map((field) => field.title),
      ...(task.options.length && !("decision" in cells) ? ["the recommendation"] : []),
    ],
    draw(section, task, { cells, cursor }, set) {
      const steps = section.scale.length - 1;
      const votes = (name, show) => make("span", "votes", task.votes.map((vote) => show(vote[name])).join(" / "));
      const legend = make("p", "meaning scale", ...section.scale.flatMap(
        (step, index) => [make("b", "", `${index}\u00a0`), `${step.meaning} `]));
      const rows = section.fields.map((field, row) => make("div", row === cursor ? "axis current" : "axis",
        make("div", "", make("b", "", field.title), " ", votes(field.name, (score) => score * steps), meaning(field.meaning)),
        make("div", "row", ...section.scale.map(({ score }, index) => {
          const step = button("", row === cursor && String(index), cells[field.name] === score,
            () => set(field.name, score, row + 1), String(index));
          step.setAttribute("aria-label", `${field.title}: ${index}`);
          return step;
        }))));
      const options = optionsOf(task).map(([letter, text]) => {
        // From F on, the letters have other work to do.
        const key = letter === "none" ? "n" : letter < "F" && letter.toLowerCase();
        return button("", key, cells.decision === letter, () => set("decision", letter),
          make("kbd", "", letter[0].toUpperCase()), ` ${text}`);
      });
      const decision = make("div", cursor === rows.length ? "axis decision current" : "axis decision",
        make("div", "", make("b", "", "It recommends "), votes("decision", String)), make("div", "row", ...options));
      return [legend, ...rows, ...(options.length ? [decision] : [])];
    },
  },
};
