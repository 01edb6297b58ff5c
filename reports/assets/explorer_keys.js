// The keyboard.

function rowOf(target) {
  const row = target.closest("tbody tr");
  return row?.matches(".note") ? row.previousElementSibling : row;
}

// Past either end of a page, it turns the page.
function moveThroughRows(view, from, step) {
  const rows = view.table.rowElements();
  const inSight = () => rows.find((row) => row.getBoundingClientRect().top >= 0);
  let next = from ? rows[rows.indexOf(from) + step] : inSight();
  if (!next && from && view.turnTo(view.state.page + step)) next = view.table.rowElements().at(step > 0 ? 0 : -1);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

function actionFor(view, { key, target, repeat }) {
  const row = rowOf(target);
  const search = byId("search");
  const turn = (step) => () => repeat || view.turnTo(view.state.page + step);
  const only = (name) => () => view.only(name, view.rows.fields[name].get(row.dataset.position));
  const toRows = () => view.table.rowElements()[0]?.focus();
  if (target === search) return { Enter: toRows, ArrowDown: toRows }[key];
  if (target.matches("input, select") || target.closest(".panel")) return undefined;
  const anywhere = {
    "/": () => (search.focus(), search.select()),
    j: () => moveThroughRows(view, row, 1),
    k: () => moveThroughRows(view, row, -1),
    n: turn(1),
    p: turn(-1),
  };
  const onRow = row && {
    ArrowDown: anywhere.j,
    ArrowUp: anywhere.k,
    Home: toRows,
    End: () => view.table.rowElements().at(-1).focus(),
    Enter: target === row && (() => row.querySelector("a.open")?.click()),
    t: only("task"),
    m: only("model"),
  };
  return { ...anywhere, ...onRow }[key];
}

function listenForKeys(view) {
  document.addEventListener("keydown", (event) => {
    const isOurs = !event.defaultPrevented && !event.ctrlKey && !event.metaKey && !event.altKey && !event.isComposing;
    const action = isOurs && actionFor(view, event);
    if (!action) return;
    event.preventDefault();
    action();
  });

  view.table.body.addEventListener("click", ({ target }) => target.closest("a") && view.rememberRow(rowOf(target)));

  // The frame's link would replace the state in the fragment.
  document.querySelector(".skip").addEventListener("click", (event) => {
    event.preventDefault();
    byId("main").focus();
  });

  const hint = (keys, words) => element("span", null, keys.map((key) => [element("kbd", null, key), " "]), words);
  fill(byId("keys"), hint(["/"], "search"), hint(["j", "k"], "rows"), hint(["n", "p"], "pages"),
       view.isLinked && hint(["Enter"], "open"), hint(["t", "m"], "only this task, model"));
}
