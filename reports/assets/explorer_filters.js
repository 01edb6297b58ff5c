// The controls that filter. A value's count is of the rows that it would give under the search and the other keys.

const MENU_VALUES = 100; // drawn at once; the rest are found by typing
const MOST_CHIPS = 40;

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
      return { value, count, button: element("button", { type: "button", click }, badge(value), " ", count) };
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
    this.panel = element("div.panel.card", { id: `menu-${key}`, role: "group", "aria-label": filter.label, tabindex: -1 },
                         this.find, this.options, this.rest);
    this.panel.hidden = true;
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
    this.rest.textContent = more > 0 ? `And ${counted(more)} more. Type to find one.` : values.length ? "" : "None found.";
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

function chip(key, label, words, remove, isLacking) {
  const name = `Remove the filter ${label}: ${shortened(words)}`;
  return element(isLacking ? "li.chip.lacking" : "li.chip", null,
    element("span", null, element("span.quiet", null, label), " ", shortened(words)),
    element("button.screen", { type: "button", "data-key": `chip ${key}`, "aria-label": name, click: remove }, "×"));
}

function drawChips(view) {
  const { state, layout, rows } = view;
  const pairs = filterPairs(state.filters);
  const lacks = ([key, value]) => !rows.facet(key).everywhere.has(value);
  const chips = pairs.slice(0, MOST_CHIPS).map(([key, value]) => {
    const filter = layout.filters.get(key);
    const remove = () => view.toggle(key, value);
    return chip(`${key}=${value}`, filter.label, valueWords(filter, value), remove, lacks([key, value]));
  });
  if (pairs.length > MOST_CHIPS) chips.push(element("li", null, `and ${counted(pairs.length - MOST_CHIPS)} more`));
  if (state.query.trim()) chips.push(chip("q", "Search", state.query, () => view.change({ query: "" })));

  const shared = pairs.filter(([key]) => SHARED_FILTERS.some(([other]) => other === key));
  const keys = listed([...new Set(shared.map(([key]) => key))], "and");
  const clear = element("button.plain", { type: "button", "data-key": "clear", click: () => view.clear() }, "Clear all");
  const across = element("a", { href: layout.other.page + fragmentOf(shared) }, `All ${layout.other.many} by this ${keys}`);
  fill(byId("chips"), chips, chips.length > 0 && element("li.screen", null, clear),
       shared.length > 0 && element("li.screen", null, across));

  const notices = pairs.filter(lacks).map(([key, value]) =>
    `No ${layout.one} in this report has the ${key} “${shortened(value)}”, so that value matches nothing.`);
  notices.push(...state.ignored.map((part) => `This page cannot use “${shortened(part)}” in its link, and ignores it.`));
  if (notices.length > 5) notices.splice(4, Infinity, `The same goes for ${counted(notices.length - 4)} more.`);
  fill(byId("notices"), notices.map((notice) => element("li.notice", null, notice)));
}
