// Draws one page of the rows, and the controls that sort them and turn the page.

const PAGE_ROWS = 50;
const PRINTED_ROWS = 1000;

// The columns worth their width, and a sentence on what those that are left out would have shown.
function chooseColumns({ rows, layout }) {
  const facts = [];
  const first = rows.count > 0 && rows.get(0);
  const columns = layout.columns.filter(({ key, field = key, needs, alike, shown }) => {
    if (shown) return shown(rows);
    if (needs) return needs.some((name) => !rows.isEmpty(name));
    if (!alike || rows.varies(field)) return true;
    if (rows.isEmpty(field)) return false;
    if (rows.count > 1) facts.push(alike(first));
    return rows.count === 1;
  });
  const run = first && !rows.varies("run") && `From the run ${first.run}.`;
  return { columns, alike: joined([run, facts.length > 0 && `Every ${layout.one} ${listed(facts, "and")}.`], " ") };
}

class Pager {
  constructor(view, root) {
    const button = (name, sign, step) =>
      element("button", { type: "button", "aria-label": name, click: () => this.turn(view.state.page + step) }, sign);
    Object.assign(this, { view, root, back: button("Previous page", "‹", -1), on: button("Next page", "›", 1) });
    const change = () => this.turn(Math.trunc(this.number.valueAsNumber) || view.state.page);
    this.number = element("input", { type: "number", min: 1, autocomplete: "off", "aria-label": "Page", change });
    this.total = element("span");
    fill(root, "Page", this.number, this.total, this.back, this.on);
  }

  turn(page) {
    this.view.turnTo(page);
    this.draw();
  }

  // A button that is `disabled` would lose the focus.
  draw() {
    const { state, pages } = this.view;
    this.root.hidden = pages === 1;
    this.number.value = state.page;
    this.number.max = pages;
    this.total.textContent = `of ${counted(pages)}`;
    this.back.setAttribute("aria-disabled", state.page === 1);
    this.on.setAttribute("aria-disabled", state.page === pages);
  }
}

class Table {
  constructor(view) {
    const { columns, alike } = chooseColumns(view);
    Object.assign(this, { view, columns, root: byId("table"), body: byId("table").tBodies[0] });
    fill(byId("alike"), alike);
    this.headings = columns.map((column) => {
      const button = element("button", { type: "button", click: () => this.sortBy(column) }, column.label);
      return element("th", { scope: "col", class: column.class }, button);
    });
    fill(this.root.tHead, element("tr", null, this.headings));

    // A narrow window has no headings to click.
    const option = (value, words) => element("option", { value }, words);
    const both = ({ key, label }) => [option(key, `${label}, ascending`), option(`-${key}`, `${label}, descending`)];
    fill(byId("sort"), columns.map(both));
    byId("sort").addEventListener("change", ({ target }) => view.change({ sort: target.value }));
    addEventListener("resize", () => this.fit());
  }

  sortBy({ key, descends }) {
    const [first, second] = descends ? [`-${key}`, key] : [key, `-${key}`];
    this.view.change({ sort: this.view.state.sort === first ? second : first });
  }

  // Headings can stay in sight only if the table need not scroll sideways.
  fit() {
    const sheet = this.root.parentNode;
    sheet.classList.toggle("fits", this.root.offsetWidth <= sheet.clientWidth + 1);
  }

  drawRow(position) {
    const { view, columns } = this;
    const row = { ...view.rows.get(position), position };
    const cells = columns.map((column) =>
      element("td", { class: column.class, "data-label": column.label }, column.draw(row, view)));
    const notes = view.layout.notes(row, view);
    const attributes = { tabindex: -1, "data-key": `row ${row.id}`, "data-position": position };
    return [
      element("tr.row", attributes, cells),
      notes.length > 0 && element("tr.note", null, element("td"), element("td", { colspan: cells.length - 1 }, notes)),
    ];
  }

  drawEmpty() {
    const { rows, layout, matching } = this.view;
    const click = () => this.view.clear();
    const clear = element("button.screen", { type: "button", click }, `Show all ${layout.many}`);
    const words = rows.count > 0
      ? [element("p", null, `No ${layout.one} matches these filters and words.`), clear]
      : element("p", null, `This report has no ${layout.many}.`, layout.none);
    fill(byId("empty"), matching.length === 0 && words);
    this.root.hidden = matching.length === 0;
  }

  draw() {
    const { state, matching, isPrinting, rows, layout } = this.view;
    const first = isPrinting ? 0 : (state.page - 1) * PAGE_ROWS;
    const shown = matching.slice(first, first + (isPrinting ? PRINTED_ROWS : PAGE_ROWS));
    fill(this.body, shown.map((position) => this.drawRow(position)));
    this.drawEmpty();

    const direction = state.sort.startsWith("-") ? "descending" : "ascending";
    this.columns.forEach(({ key }, index) => {
      if (key === sortKey(state.sort)) this.headings[index].setAttribute("aria-sort", direction);
      else this.headings[index].removeAttribute("aria-sort");
    });
    byId("sort").value = state.sort;

    const total = `${counted(rows.count)} ${layout.one}${plural(rows.count)}`;
    const last = counted(first + shown.length);
    const range = isPrinting ? `. Only the first ${last} are printed.` : ` · ${counted(first + 1)} to ${last}`;
    fill(byId("count"),
      element("b", null, matching.length === rows.count ? total : `${counted(matching.length)} of ${total}`),
      isPrinting && `, by ${sortKey(state.sort)}, ${direction}`,
      shown.length < matching.length && element("span.quiet", null, range));
    this.fit();
  }

  rowElements() {
    return [...this.body.querySelectorAll(".row")];
  }
}
