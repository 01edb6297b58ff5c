// The controls that filter. A value's count is of the rows that it would give under the search and the other keys.

const MENU_VALUES = 100; // drawn at once; the rest are found by typing
const CHIP_VALUES = 30;

function valueWords(filter, value) {
  return filter.words?.get(value) ?? (value === "" ? "(none)" : value);
}

// The table's main key, always in sight.
class Strip {
  constructor(view) {
    this.view = view;
    this.key = view.layout.strip;
    const { label, order } = view.layout.filters.get(this.key);
    this.buttons = view.rows.facet(this.key).values(order).map((value) => {
      const count = element("span.count");
      const click = () => view.toggle(this.key, value);
      const dot = element(`span.dot.${BADGES.get(value) ?? "flag"}`);
      return { value, count, button: element("button", { type: "button", click }, dot, value, " ", count) };
    });
    fill(byId("strip"), this.buttons.map(({ button }) => button)).setAttribute("aria-label", label);
  }

  draw() {
    const counts = this.view.counts(this.key);
    for (const { value, count, button } of this.buttons) {
      count.textContent = counted(counts.get(value) ?? 0);
      button.setAttribute("aria-pressed", this.view.has(this.key, value));
    }
  }
}

class Menu {
  constructor(view, key) {
    const filter = view.layout.filters.get(key);
    Object.assign(this, { view, key, filter, facet: view.rows.facet(key) });
    const name = filter.label.toLowerCase();
    this.button = element("button", {
      type: "button", "aria-expanded": false, "aria-controls": `menu-${key}`, click: () => this.show(this.panel.hidden),
    });
    this.find = element("input", {
      type: "search", placeholder: `Find a ${name}`, "aria-label": `Find a ${name}`, maxlength: LONGEST_QUERY,
      spellcheck: false, autocomplete: "off", input: () => this.list(),
    });
    this.find.hidden = this.facet.everywhere.size <= 10;
    this.options = element("div.options");
    this.rest = element("small");
    const attributes = { id: `menu-${key}`, role: "group", "aria-label": filter.label, tabindex: -1, hidden: "" };
    this.panel = element("div.panel.card", attributes, this.find, this.options, this.rest);
    this.root = element("div.menu", { keydown: (event) => this.press(event) }, this.button, this.panel);
    byId("menus").append(this.root);
    for (const type of ["pointerdown", "focusin"])
      document.addEventListener(type, ({ target }) => this.root.contains(target) || this.show(false));
  }

  show(open) {
    this.panel.hidden = !open;
    this.button.setAttribute("aria-expanded", open);
    if (!open) return;
    this.find.value = "";
    this.list();
    this.panel.classList.remove("leftwards");
    const overflows = this.panel.getBoundingClientRect().right > document.documentElement.clientWidth;
    this.panel.classList.toggle("leftwards", overflows);
    this.stops()[0]?.focus();
  }

  stops() {
    return [...this.panel.querySelectorAll("input:not([hidden])")];
  }

  press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = this.stops();
    if (this.panel.hidden) {
      if (step !== 1) return;
      this.show(true);
    } else if (event.key === "Escape") {
      this.show(false);
      this.button.focus();
    } else if (step) {
      stops[stops.indexOf(event.target) + step]?.focus();
    } else if (event.key === "Enter" && stops.includes(event.target)) {
      (event.target === this.find ? stops[1] : event.target)?.click();
    } else {
      return;
    }
    event.preventDefault();
  }

  // Chooses the values to offer. They keep their places while the menu is open, so that none moves as it is clicked.
  list() {
    const { view, key, filter } = this;
    const counts = view.counts(key);
    const patterns = this.find.value.split(/\s+/).filter(Boolean).map((word) => new RegExp(literal(word), "iu"));
    let values = this.facet.values(filter.order);
    values = values.filter((value) => patterns.every((pattern) => pattern.test(valueWords(filter, value))));
    if (!this.find.hidden) {
      const place = (value) => (view.has(key, value) ? 0 : counts.has(value) ? 1 : 2);
      values = [0, 1, 2].flatMap((wanted) => values.filter((value) => place(value) === wanted));
    }
    this.offered = values.slice(0, MENU_VALUES).map((value) => ({
      value,
      box: element("input", { type: "checkbox", change: () => view.toggle(key, value) }),
      count: element("span.count"),
    }));
    fill(this.options, this.offered.map(({ value, box, count }) => {
      const mark = key === "model" && view.scripted.has(value) && [" ", badge("scripted")];
      return element("label", null, box, element("span", null, valueWords(filter, value), mark), " ", count);
    })).scrollTop = 0;
    const more = values.length - this.offered.length;
    fill(this.rest, more > 0 && `And ${counted(more)} more. Type to find one.`, values.length === 0 && "None found.");
    this.tick(counts);
  }

  tick(counts) {
    for (const { value, box, count } of this.offered) {
      box.checked = this.view.has(this.key, value);
      box.parentNode.classList.toggle("quiet", !counts.has(value));
      count.textContent = counted(counts.get(value) ?? 0);
    }
  }

  draw() {
    const chosen = this.view.state.filters.get(this.key)?.size ?? 0;
    const tellsApart = [...this.facet.everywhere.values()].some((count) => count < this.view.rows.count);
    this.root.hidden = !tellsApart;
    fill(this.button, this.filter.label, chosen > 0 && [" ", element("span.count", null, counted(chosen))]);
    this.button.classList.toggle("chosen", chosen > 0);
    if (!this.panel.hidden) this.tick(this.view.counts(this.key));
  }
}

function removeButton(key, label, words, click) {
  const name = `Remove the filter ${label}: ${shortened(words)}`;
  return element("button.screen", { type: "button", "data-key": `chip ${key}`, "aria-label": name, click }, "×");
}

function chip(label, choices) {
  const lead = (index) => element("span.quiet", null, index > 0 ? " or " : `${label} `);
  return element("li.chip", null, choices.map((choice, index) => element("span", null, lead(index), choice)));
}

function filterChip(view, key, values) {
  const filter = view.layout.filters.get(key);
  const choices = [...values].slice(0, CHIP_VALUES).map((value) => {
    const words = valueWords(filter, value);
    return [
      shortened(words),
      view.rows.lacks(key, value) && element("span.quiet", null, " (none here)"),
      removeButton(`${key}=${value}`, filter.label, words, () => view.toggle(key, value)),
    ];
  });
  if (values.size > CHIP_VALUES) choices.push(`${counted(values.size - CHIP_VALUES)} more\u00a0`);
  return chip(filter.label, choices);
}

function drawChips(view) {
  const { state: { filters, query }, layout } = view;
  const chips = [...filters].map(([key, values]) => filterChip(view, key, values));
  if (query.trim())
    chips.push(chip("Search", [[query, removeButton("q", "Search", query, () => view.change({ query: "" }))]]));

  const shared = filterPairs(filters).filter(([key]) => SHARED_FILTERS.some(([other]) => other === key));
  const keys = listed([...new Set(shared.map(([key]) => key))], "and");
  const click = () => view.clear();
  const clear = element("button.plain", { type: "button", "data-key": "clear", click }, "Clear all");
  const { page, title } = layout.other;
  const across = element("a", { href: page + fragmentOf(shared) }, `${title} for the same ${keys}`);
  fill(byId("chips"), chips, chips.length > 0 && element("li.screen", null, clear),
       shared.length > 0 && element("li.screen", null, across));
}

function firstFew(notices) {
  const more = notices.length - 3;
  return more > 1 ? [...notices.slice(0, 3), `The same goes for ${counted(more)} more.`] : notices;
}

// A link for "attempt or breach" is sound in a report without breaches, so there the chip's remark is enough.
function drawNotices({ state, layout, rows }) {
  const isSound = (key, value) =>
    layout.filters.get(key).order?.includes(value) && [...state.filters.get(key)].some((any) => !rows.lacks(key, any));
  const pairs = filterPairs(state.filters).filter(([key, value]) => rows.lacks(key, value) && !isSound(key, value));
  const lacking = pairs.map(([key, value]) =>
    `No ${layout.one} in this report has the ${key} “${shortened(value)}”, so that value matches nothing.`);
  const ignored = state.ignored.map((part) => `This page cannot use “${shortened(part)}” in a link, and ignores it.`);
  fill(byId("notices"), [lacking, ignored].flatMap(firstFew).map((notice) => element("li.notice", null, notice)));
}
