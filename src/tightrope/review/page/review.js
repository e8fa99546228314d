// The page moves on only when the server has answered, which it does once the label is on disk.

const $ = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const token = new URLSearchParams(location.search).get("token");
const SAID = { label: "Saved", skip: "Skipped", undo: "Undone", flag: "Flag saved" };
const GOAL = 100;
const BOUNCE_MS = 200; // Nobody reads a response this fast, so a press within it is the last one's echo.

const remembered = JSON.parse(sessionStorage.getItem("place") ?? "{}");
let place = {
  reviewer: (remembered.token === token ? remembered.reviewer : setup.reviewer ?? remembered.reviewer) ?? "",
  section: (setup.sections.find((section) => section.title === remembered.section) ?? setup.sections[0]).title,
  queue: remembered.queue ?? "random",
};
let view = null;
let draft = { cells: {}, cursor: 0 };
let underWay = 0;
let turn = Promise.resolve();
let flaggedAt = -BOUNCE_MS;
let used = false; // Whether the button that has the focus was pressed since it got it.

const section = () => setup.sections.find(({ title }) => title === place.section);
const form = () => FORMS[section().kind];

async function post(body) {
  const reply = await fetch("/api", {
    method: "POST",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Error("The server has stopped. Start it again and open its new address: earlier labels are safe.");
  });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

// What is pressed while a request is under way, or just after, is dropped: it would land on a response not
// yet read. A move to another queue or section writes nothing, so it waits its turn instead.
function send(action, details = {}, moved = {}) {
  if (underWay && action !== "show") return;
  document.body.ariaBusy = ++underWay > 0;
  turn = turn.then(async () => {
    await exchange(action, details, moved);
    if (action !== "flag") await new Promise((done) => setTimeout(done, BOUNCE_MS));
    document.body.ariaBusy = --underWay > 0;
  });
}

async function exchange(action, details, moved) {
  try {
    const [task, based_on] = [view?.task?.id, view?.states[action]];
    view = await post({ ...place, ...moved, action, task, based_on, ...details });
    place = view.place;
    sessionStorage.setItem("place", JSON.stringify({ ...place, token }));
    const stays = view.task?.id === task && (action === "flag" || view.undone === "flag" || view.conflict);
    if (!stays) {
      draft = { cells: { ...form().blank(section()), ...view.draft }, cursor: 0 };
      scrollTo(0, 0);
      $("answers").scrollTo(0, 0);
    }
    const what = view.undone ?? details.cells?.label?.replace("_", " ");
    tell(view.conflict ? "" : [SAID[action], what].filter(Boolean).join(": "), view.conflict);
    draw();
  } catch (error) {
    tell("", (action === "show" ? "" : "Not saved. ") + error.message);
    $("section").value = place.section;
    if (!view) askName();
  }
}

function tell(status, problem = "") {
  $("saved").textContent = status;
  $("problem").textContent = problem;
  $("problem").hidden = !problem;
}

function save() {
  if (underWay || !view.task) return;
  const missing = form().missing(section(), view.task, draft.cells);
  if (missing.length) tell("", `Not saved. Still missing: ${missing.join(", ")}.`);
  else send("label", { cells: draft.cells });
}

function set(name, value, cursor = draft.cursor) {
  if (underWay) return;
  draft = { cells: { ...draft.cells, [name]: value }, cursor };
  tell("");
  drawFields();
}

function moveCursor(step) {
  draft.cursor = Math.max(0, Math.min(section().fields.length, draft.cursor + step));
  drawFields();
}

function drawFields() {
  const { task } = view;
  const focused = all("#fields button").indexOf(document.activeElement);
  $("fields").replaceChildren(...(task ? form().draw(section(), task, draft, set, (cells) => send("label", { cells })) : []));
  all("#fields button")[focused]?.focus();
  $("save").hidden = section().kind === "choice";
  $("save").disabled = !task || form().missing(section(), task, draft.cells).length > 0;
  if (draft.cursor) document.querySelector(".axis.current")?.scrollIntoView({ block: "nearest" });
}

function drawProgress() {
  const { left, total } = view.progress[place.queue];
  const done = total - left;
  $("bar").max = Math.min(total, (Math.floor(done / GOAL) + 1) * GOAL) || 1;
  $("bar").value = done;
  $("progress").textContent = place.queue === "skipped" ? `${left} left` : `${done} of ${total} done`;
  if (left && $("bar").max < total) $("progress").append(` · next goal ${$("bar").max}`);
  for (const tab of all("[data-queue]")) {
    const queue = view.progress[tab.dataset.queue];
    tab.ariaCurrent = tab.dataset.queue === place.queue;
    tab.hidden = !queue.total && tab.dataset.queue !== place.queue && tab.dataset.queue !== "disputes";
    tab.lastElementChild.textContent = queue.left;
  }
}

function draw() {
  const { task } = view;
  $("welcome").hidden = true;
  $("desk").hidden = $("who").hidden = false;
  $("desk").dataset.form = section().kind;
  $("who").textContent = place.reviewer;
  $("section").hidden = setup.sections.length < 2;
  $("section").value = place.section;
  $("task").hidden = $("form").hidden = $("skip").disabled = !task;
  $("done").hidden = Boolean(task);
  $("undo").disabled = !view.states.undo;
  $("context").hidden = !task?.earlier;
  $("earlier").textContent = task?.earlier;
  $("stopped").textContent = task?.stopped;
  $("blind").hidden = !task || task.votes.length > 0;
  $("rulings").textContent = task?.rulings.length ? `Rulings so far: ${task.rulings.join("; ")}.` : "";
  $("prompt").textContent = task?.prompt;
  $("response").textContent = task?.response;
  [$("asks").textContent, $("guide").textContent] = section().guide;
  for (const note of all("[data-about]")) note.hidden = !task || note.dataset.about !== place.queue;
  for (const flag of all("[data-flag]")) {
    flag.hidden = !section().flags.includes(flag.dataset.flag);
    flag.ariaPressed = Boolean(task?.flags.includes(flag.dataset.flag));
  }
  drawProgress();
  drawFields();
}

function askName() {
  $("desk").hidden = $("who").hidden = $("section").hidden = true;
  $("welcome").hidden = false;
  $("name").value = place.reviewer;
  $("name").select();
}

function toggleFlag(name) {
  if (performance.now() - flaggedAt < BOUNCE_MS) return;
  flaggedAt = performance.now();
  const { flags } = view.task;
  send("flag", { flags: flags.includes(name) ? flags.filter((flag) => flag !== name) : [...flags, name] });
}

$("section").append(...setup.sections.map(({ title }) => new Option(title)));
$("section").onchange = () => {
  send("show", {}, { section: $("section").value, queue: "random" });
  if (!$("section").dataset.typing) $("section").blur();
};
$("section").onpointerdown = $("section").onblur = () => delete $("section").dataset.typing;
$("welcome").onsubmit = (event) => {
  event.preventDefault();
  send("show", {}, { reviewer: $("name").value, queue: "random" });
};
$("who").onclick = askName;
$("save").onclick = save;
$("skip").onclick = () => send("skip");
$("undo").onclick = () => send("undo");
$("meanings").onclick = () => ($("meanings").ariaPressed = $("form").classList.toggle("explained"));
for (const tab of all("[data-queue]")) tab.onclick = () => send("show", {}, { queue: tab.dataset.queue });
for (const flag of all("[data-flag]")) flag.onclick = () => toggleFlag(flag.dataset.flag);

// A button keeps the focus only for those who reached it by keyboard; for the rest, Enter always saves.
addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
addEventListener("click", (event) => {
  used ||= event.target === document.activeElement;
  // The second click of a double click would act on the next response.
  if (event.detail > 1 && event.target.closest("[data-form=choice] .choice, #save, #skip, #undo")) event.stopPropagation();
}, true);

// In the section menu, letters and arrows choose a section. Enter leaves it, and a digit starts labelling.
function isForTheMenu(event) {
  if (event.target !== $("section")) return false;
  $("section").dataset.typing = true;
  if (/^(Enter|\d)$/.test(event.key)) $("section").blur();
  return !/^\d$/.test(event.key);
}

addEventListener("keydown", (event) => {
  if (event.key === "Tab") used = false;
  if ($("desk").hidden || event.ctrlKey || event.metaKey || event.altKey || isForTheMenu(event)) return;
  if (event.key === "Enter") {
    const presses = event.target.closest(used ? "[data-form=choice] .choice" : "button");
    if (presses && !event.repeat) return;
    event.preventDefault();
    if (!event.repeat) save();
    return;
  }
  const step = section().kind === "scales" && view.task && { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const target = all("[data-key]").find((e) => e.dataset.key === event.key.toLowerCase() && e.offsetParent);
  if (!step && !target) return;
  event.preventDefault();
  if (step) moveCursor(step);
  else if (!event.repeat) target.click();
});

if (place.reviewer) send("show");
else askName();
