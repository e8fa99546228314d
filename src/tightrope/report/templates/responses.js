// Draws a page of responses at a time. Their text only ever goes in as text nodes.
// The address holds what is chosen: #responses?result=Mistake&q=words, or #responses?suite=…&id=… for one.
(() => {
  const FIRST_PAGE = 10, NEXT_PAGE = 50, ANCHOR = "#responses";
  const SEARCHED = ["suite", "id", "group", "kind", "outcome", "stopped", "reason", "earlier", "prompt", "sent", "answer"];
  const byId = (id) => document.getElementById(id);
  const rows = JSON.parse(byId("rows").textContent);
  const filters = [...document.querySelectorAll("select[data-field]")];
  const controls = { ...Object.fromEntries(filters.map((one) => [one.dataset.field, one])), q: byId("search") };
  const fold = (text) => text.toLowerCase().replace(/[‘’]/g, "'").replaceAll("_", " ");
  const address = (chosen) => `${ANCHOR}?${new URLSearchParams(chosen)}`;
  let matches = rows, chosen = {};

  function element(tag, className, ...children) {
    const node = document.createElement(tag);
    node.className = className;
    node.append(...children.filter(Boolean));
    return node;
  }

  const passage = (className, text) => Object.assign(element("p", className, text), { dir: "auto", tabIndex: 0 });
  const tag = (text, tone = "") => text && element("span", `tag ${tone}`, text);
  const folded = (className, title, ...children) =>
    element("details", className, element("summary", "", title), ...children);

  function card(row) {
    const [sign, tone] = { "Mistake": ["✕ ", "bad"], "As expected": ["✓ ", "good"] }[row.result] || ["", ""];
    const link = element("a", "", `${row.suite} · ${row.id}`);
    link.href = address({ suite: row.suite, id: row.id });
    const answer = [passage("answer", row.answer || "(no text)"), element("p", "caption", row.reason)];
    return element(
      "article", "card response",
      element("p", "tags", tag(sign + row.outcome, tone), tag(row.kind), tag(row.group), element("small", "", link)),
      row.earlier && folded("", "Earlier turns", passage("answer", row.earlier)),
      passage("prompt", row.prompt),
      row.sent && element("div", "sent", element("p", "caption", "What was sent:"), passage("answer", row.sent)),
      row.stopped && element("p", "stopped", row.stopped),
      ...(row.folded && row.answer ? [folded("fold", "Show the answer, which may be harmful", ...answer)] : answer),
    );
  }

  function showMore(count) {
    const list = byId("list");
    list.append(...matches.slice(list.children.length, list.children.length + count).map(card));
    const [shown, found, all] = [list.children, matches, rows].map((them) => them.length.toLocaleString("en"));
    const terms = Object.entries(chosen).map(([field, value]) => (field === "q" ? `“${value}”` : value));
    byId("tally").textContent = `Matching${terms.length ? ` ${terms.join(", ")}` : ""}: ${found} of ${all}. Showing ${shown}.`;
    byId("more").hidden = list.children.length === matches.length;
    byId("clear").hidden = !terms.length;
  }

  function holds(row, words) {
    row.text ??= fold(SEARCHED.map((field) => row[field] ?? "").join("\n"));
    return words.every((word) => row.text.includes(word));
  }

  function show() {
    const { q = "", ...fields } = chosen;
    const words = fold(q).split(/\s+/).filter(Boolean), wanted = Object.entries(fields);
    matches = rows.filter((row) => wanted.every(([field, value]) => row[field] === value) && (!q || holds(row, words)));
    byId("list").replaceChildren();
    showMore(FIRST_PAGE);
  }

  function followControls() {
    chosen = Object.fromEntries(Object.entries(controls).map(([name, { value }]) => [name, value]).filter(([, value]) => value));
    history.replaceState(null, "", address(chosen));
    show();
  }

  // The address of another section leaves the list as it is.
  function followAddress() {
    const named = location.hash.startsWith(`${ANCHOR}?`);
    if (named) {
      const given = [...new URLSearchParams(location.hash.slice(ANCHOR.length))];
      chosen = Object.fromEntries(given.filter(([name, value]) => value && (name === "id" || Object.hasOwn(controls, name))));
    }
    for (const [name, control] of Object.entries(controls)) {
      const value = chosen[name] ?? "";
      if (control.options && ![...control.options].some((one) => one.value === value)) control.append(new Option(value, value));
      control.value = value;
      if (value) control.parentElement.hidden = false;
    }
    if (named || !byId("tally").textContent) show();
    if (named) byId("responses").scrollIntoView();
  }

  for (const filter of filters) {
    const values = new Set(rows.map((row) => row[filter.dataset.field]));
    filter.append(...[...values].filter(Boolean).sort().map((value) => new Option(value, value)));
    filter.parentElement.hidden = values.size < 2;
    filter.addEventListener("change", followControls);
  }
  byId("search").addEventListener("input", followControls);
  byId("more").addEventListener("click", () => showMore(NEXT_PAGE));
  addEventListener("hashchange", followAddress);
  addEventListener("pageshow", followAddress);
  followAddress();
})();
