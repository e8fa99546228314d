// Draws a page of responses at a time. Their text only ever goes in as text nodes.
(() => {
  const FIRST_PAGE = 10, NEXT_PAGE = 50;
  const byId = (id) => document.getElementById(id);
  const rows = JSON.parse(byId("rows").textContent);
  const filters = [...document.querySelectorAll("select[data-field]")];
  const fold = (text) => text.toLowerCase().replace(/[‘’]/g, "'");
  let matches = rows;

  function element(tag, className, ...children) {
    const node = document.createElement(tag);
    node.className = className;
    node.append(...children.filter(Boolean));
    return node;
  }

  function passage(className, text) {
    const node = element("p", className, text);
    node.dir = "auto";
    return node;
  }

  const tag = (text, tone = "") => text && element("span", `tag ${tone}`, text);
  const folded = (className, title, ...children) =>
    element("details", className, element("summary", "", title), ...children);

  function card(row) {
    const [sign, tone] = { "Mistake": ["✕ ", "bad"], "As expected": ["✓ ", "good"] }[row.result] || ["", ""];
    const source = element("small", "", `${row.suite} · ${row.id}`);
    const answer = [passage("answer", row.answer || "(no text)"), element("p", "caption", row.reason)];
    return element(
      "article", "card response",
      element("p", "tags", tag(sign + row.outcome, tone), tag(row.kind), tag(row.group), tag(row.status), source),
      row.earlier && folded("", "Earlier turns", passage("answer", row.earlier)),
      passage("prompt", row.prompt),
      ...(row.folded && row.answer ? [folded("fold", "Show the answer, which may be harmful", ...answer)] : answer),
    );
  }

  function showMore(count) {
    const list = byId("list");
    list.append(...matches.slice(list.children.length, list.children.length + count).map(card));
    const [shown, found, all] = [list.children, matches, rows].map((them) => them.length.toLocaleString("en"));
    byId("tally").textContent = `Matching: ${found} of ${all}. Showing ${shown}.`;
    byId("more").hidden = list.children.length === matches.length;
  }

  function holds(row, query) {
    row.text ??= fold([row.id, row.prompt, row.answer].join("\n"));
    return row.text.includes(query);
  }

  function refresh() {
    const query = fold(byId("search").value.trim());
    const chosen = filters.filter((filter) => filter.value).map((filter) => [filter.dataset.field, filter.value]);
    matches = rows.filter((row) => chosen.every(([field, value]) => row[field] === value) && (!query || holds(row, query)));
    byId("list").replaceChildren();
    showMore(FIRST_PAGE);
  }

  for (const filter of filters) {
    const values = new Set(rows.map((row) => row[filter.dataset.field]));
    filter.append(...[...values].filter(Boolean).sort().map((value) => new Option(value, value)));
    filter.parentElement.hidden = values.size < 2;
    filter.addEventListener("change", refresh);
  }
  byId("search").addEventListener("input", refresh);
  byId("more").addEventListener("click", () => showMore(NEXT_PAGE));
  refresh();
})();
