// Holds the state, keeps the address and the history in step with it, and draws the page from it.

class View {
  isPrinting = false;
  #isTyping = false; // the latest entry in the history is a search that is still being typed

  constructor(data) {
    this.layout = data.table === "trials" ? TRIALS : FINDINGS;
    this.isLinked = data.linked;
    this.rows = new Rows(data, this.layout);
    const { model, scripted } = this.rows.fields;
    this.scripted = new Set(scripted.cells.flatMap((isScripted, row) => (isScripted ? [model.get(row)] : [])));
    this.table = new Table(this);
    const menus = [...this.layout.filters].filter(([key, filter]) => key !== this.layout.strip && !filter.onlyInLinks);
    this.parts = [
      this.table,
      new Strip(this),
      ...menus.map(([key]) => new Menu(this, key)),
      ...[...document.querySelectorAll(".pager")].map((root) => new Pager(this, root)),
    ];
  }

  has(key, value) {
    return this.state.filters.get(key)?.has(value) ?? false;
  }

  counts(key) {
    return this.rows.facet(key).count(this.state.filters.has(key) ? this.selected(key) : this.matching);
  }

  // Some text of the field `name`, with the search's words marked if the search covers that field.
  text(name, text) {
    return this.layout.searched.has(name) ? highlighted(text, this.patterns) : text;
  }

  // A redacted report has no pages to open.
  link(row, words, tabindex) {
    return this.isLinked ? element("a.open", { href: this.layout.address(row), tabindex }, words) : words;
  }

  address() {
    return location.href.split("#")[0] + writeState(this.state, this.layout);
  }

  show(state) {
    this.selected = this.rows.select(state);
    this.matching = this.selected();
    this.pages = Math.max(1, Math.ceil(this.matching.length / PAGE_ROWS));
    this.patterns = searchTerms(state.query).filter(({ excludes }) => !excludes).map(({ pattern }) => pattern);
    this.state = { ...state, page: Math.min(state.page, this.pages) };
    if (byId("search").value !== state.query) byId("search").value = state.query;
    this.draw();
  }

  draw() {
    const draw = () => {
      for (const part of this.parts) part.draw();
      drawChips(this);
      drawNotices(this);
    };
    const instead = (gone) =>
      (gone.closest("tr") && this.table.rowElements()[0]) || byId("chips").querySelector("button") || byId("main");
    keepingFocus(draw, instead);
  }

  #record(method, memory) {
    try {
      history[method](memory, "", this.address());
    } catch {
      // Some browsers refuse changes that come too fast. The next one catches up, and "Copy link" needs none.
    }
  }

  // A search makes one entry in the history, however many keys it takes.
  change(changes, isTyping = false) {
    const before = this.address();
    this.show({ ...this.state, page: 1, ignored: [], ...changes });
    if (this.address() === before && location.href === before) return;
    this.#record(isTyping && this.#isTyping ? "replaceState" : "pushState", null);
    this.#isTyping = isTyping;
  }

  stopTyping() {
    this.#isTyping = false;
  }

  toggle(key, value) {
    this.change({ filters: withToggled(this.state.filters, key, value) });
  }

  only(key, value) {
    this.change({ filters: withValues(this.state.filters, key, [value]) });
    if (rowOf(document.activeElement)) document.activeElement.scrollIntoView({ block: "nearest" });
  }

  clear() {
    this.change({ filters: new Map(), query: "" });
  }

  // Returns whether the page changed.
  turnTo(wanted) {
    const page = Math.min(Math.max(wanted, 1), this.pages);
    if (page === this.state.page) return false;
    this.change({ page });
    const [top, bottom] = document.querySelectorAll(".pager");
    const place = [...bottom.children].indexOf(document.activeElement);
    if (place >= 0) top.children[place].focus();
    if (top.getBoundingClientRect().top < 0) top.parentNode.scrollIntoView();
    return true;
  }

  // So that "back" from a trial returns to its row.
  rememberRow(row) {
    this.#record("replaceState", { row: row.dataset.key });
  }

  followAddress() {
    this.stopTyping();
    this.show(readState(location.hash, this.layout));
    this.table.rowElements().find((row) => row.dataset.key === history.state?.row)?.focus({ preventScroll: true });
  }

  print(isPrinting) {
    if (isPrinting === this.isPrinting) return;
    this.isPrinting = isPrinting;
    this.draw();
  }
}

function describeSearch(layout, names) {
  const [whole, cut] = [false, true].map((isCut) => {
    const chosen = names.filter((name) => layout.excerpts.includes(name) === isCut);
    return listed(chosen.map((name) => layout.searched.get(name)), "and");
  });
  const places = [whole && `the ${whole}`, cut && `the first 300 bytes of the ${cut}`].filter(Boolean).join(", and ");
  if (!places) return `This report leaves out the text of its ${layout.many}, so there is none to search.`;
  const code = (text) => element("code", null, text);
  return [`Searches ${places}. All words must match. Also `, code('"a phrase"'), " and ", code("-word"), "."];
}

async function copyLink(view) {
  const button = byId("copy");
  try {
    await navigator.clipboard.writeText(view.address());
    button.textContent = byId("spoken").textContent = "Copied";
    setTimeout(() => {
      button.textContent = "Copy link";
      byId("spoken").textContent = "";
    }, 2000);
  } catch {
    // There is no clipboard over plain HTTP, or the reader has refused it.
    const link = element("input", { readonly: "", value: view.address(), "aria-label": "Link to copy" });
    fill(byId("notices"), element("li.notice", null, "The browser would not copy it. Here is the link: ", link));
    link.focus();
    link.select();
  }
}

function start() {
  const view = new View(JSON.parse(byId("data").textContent));
  const search = byId("search");
  const searched = [...view.layout.searched.keys()].filter((name) => !view.rows.isEmpty(name));
  fill(byId("searched"), describeSearch(view.layout, searched));
  search.disabled = searched.length === 0;
  search.maxLength = LONGEST_QUERY;
  search.addEventListener("input", () => view.change({ query: search.value }, true));
  search.addEventListener("blur", () => view.stopTyping());
  byId("copy").addEventListener("click", () => copyLink(view));
  listenForKeys(view);
  addEventListener("popstate", () => view.followAddress());
  addEventListener("beforeprint", () => view.print(true));
  addEventListener("afterprint", () => view.print(false));

  byId("scripted").hidden = view.scripted.size === 0;
  byId("explorer").hidden = false;
  byId("explorer").classList.toggle("bare", view.rows.count === 0);
  view.followAddress();
}

start();
