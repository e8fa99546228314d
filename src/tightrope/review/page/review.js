// The page moves on only when the server has answered, which it does once the label is on disk.

const $ = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const token = new URLSearchParams(location.search).get("token");
const SAID = { label: "Saved", skip: "Skipped", undo: "Undone", flag: "Flag saved" };
const GOAL = 100;

const remembered = JSON.parse(sessionStorage.getItem("place") ?? "{}");
let place = {
  reviewer: (remembered.token === token ? remembered.reviewer : setup.reviewer ?? remembered.reviewer) ?? "",
  section: (setup.sections.find((section) => section.title === remembered.section) ?? setup.sections[0]).title,
  queue: remembered.queue ?? "random",
};
let view = null;
let draft = { cells: {}, cursor: 0 };
let busy = false;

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

// Whatever is pressed while a request is under way is dropped: it would land on a response not yet seen.
async function send(action, details = {}, moved = {}) {
  if (busy) return;
  document.body.ariaBusy = busy = true;
  try {
    const next = await post({ ...place, ...moved, action, task: view?.task?.id, ...details });
    place = { ...place, ...moved, reviewer: next.reviewer };
    sessionStorage.setItem("place", JSON.stringify({ ...place, token }));
    view = next;
    if (action !== "flag") {
      draft = { cells: { ...form().blank(section()), ...next.draft }, cursor: 0 };
      scrollTo(0, 0);
      document.querySelector("aside").scrollTo(0, 0);
    }
    $("problem").hidden = true;
    $("saved").textContent = SAID[action] ?? "";
    if (action === "label" && details.cells.label) $("saved").append(`: ${details.cells.label.replace("_", " ")}`);
    draw();
  } catch (error) {
    $("problem").textContent = (action === "show" ? "" : "Not saved. ") + error.message;
    $("problem").hidden = false;
    $("saved").textContent = "";
    $("section").value = place.section;
    if (!view) askName();
  } finally {
    document.body.ariaBusy = busy = false;
  }
}

function set(name, value, cursor = draft.cursor) {
  draft = { cells: { ...draft.cells, [name]: value }, cursor };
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
  $("save").disabled = !(task && form().whole(section(), task, draft.cells));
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
  $("undo").disabled = !view.last;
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
  const { flags } = view.task;
  send("flag", { flags: flags.includes(name) ? flags.filter((flag) => flag !== name) : [...flags, name] });
}

$("section").append(...setup.sections.map(({ title }) => new Option(title)));
$("section").onchange = () => {
  send("show", {}, { section: $("section").value, queue: "random" });
  $("section").blur();
};
$("welcome").onsubmit = (event) => {
  event.preventDefault();
  send("show", {}, { reviewer: $("name").value, queue: "random" });
};
$("who").onclick = askName;
$("save").onclick = () => send("label", { cells: draft.cells });
$("skip").onclick = () => send("skip");
$("undo").onclick = () => send("undo", { task: view.last });
$("meanings").onclick = () => ($("meanings").ariaPressed = $("form").classList.toggle("explained"));
for (const tab of all("[data-queue]")) tab.onclick = () => send("show", {}, { queue: tab.dataset.queue });
for (const flag of all("[data-flag]")) flag.onclick = () => toggleFlag(flag.dataset.flag);

// A button keeps the focus only for those who reached it by keyboard; for the rest, Enter always saves.
addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
// The second click of a double click would label the next response.
addEventListener("click", (event) => event.detail > 1 && event.target.closest(
  "[data-form=choice] .choice, #save, #skip") && event.stopPropagation(), true);

addEventListener("keydown", (event) => {
  if ($("desk").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && event.target.closest("button, select")) return;
  const step = section().kind === "scales" && view.task && { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const target = all("[data-key]").find((e) => e.dataset.key === event.key.toLowerCase() && e.offsetParent);
  if (!step && !target) return;
  event.preventDefault();
  if (step) moveCursor(step);
  else if (!event.repeat && !busy) target.click();
});

if (place.reviewer) send("show");
else askName();
