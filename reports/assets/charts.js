// Tooltips and keys for the charts. Without this script, the browser shows the same words from their titles.
(() => {
  "use strict";
  const GAP = 12;
  const PINNED = ".legend .pinned";
  const tooltip = Object.assign(document.createElement("div"), { className: "tooltip", hidden: true });
  tooltip.setAttribute("aria-hidden", "true");
  document.body.append(tooltip);
  let pointed = null;
  let tapIsFirst = false;

  // The title goes, or the browser would show it too. A screen reader gets the words in its place.
  function wordsOf(tip) {
    if (tip.dataset.words === undefined) {
      const title = tip.querySelector("title");
      tip.dataset.words = title ? title.textContent : tip.title;
      tip.setAttribute(title ? "aria-label" : "aria-description", tip.dataset.words);
      title ? title.remove() : tip.removeAttribute("title");
    }
    return tip.dataset.words;
  }

  // Beside the mark, or else over or under it, and within the window.
  function place(tip) {
    const mark = (tip.querySelector(".mark") ?? tip).getBoundingClientRect();
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    const room = document.documentElement.clientWidth;
    let left = mark.right + GAP + width < room ? mark.right + GAP : mark.left - GAP - width;
    let top = Math.min(mark.top - GAP, innerHeight - height - GAP);
    if (left < 0) {
      left = Math.max(4, Math.min(mark.left - width / 2, room - width - 4));
      top = mark.top > height + GAP ? mark.top - height - GAP : mark.bottom + GAP;
    }
    tooltip.style.left = `${left + scrollX}px`;
    tooltip.style.top = `${Math.max(top, 0) + scrollY}px`;
  }

  function point(tip) {
    if (tip === pointed) return;
    pointed?.classList.remove("pointed");
    pointed = tip;
    tooltip.hidden = !tip;
    if (!tip) return;
    const [heading, ...lines] = wordsOf(tip).split("\n");
    tip.classList.add("pointed");
    tooltip.replaceChildren(Object.assign(document.createElement("b"), { textContent: heading }), lines.join("\n"));
    tooltip.style.left = "0";
    place(tip);
  }

  // One series of a chart stands out while its name in the legend, or its mark, is pointed at, or once it is pinned.
  function pick(target) {
    for (const element of document.querySelectorAll(".picking, .picked")) element.classList.remove("picking", "picked");
    const key = target.closest?.("[data-series], .plot [class*='series-']") ?? document.querySelector(PINNED);
    if (!key) return;
    const series = key.dataset.series ?? /series-(\d+)/.exec(key.getAttribute("class"))[1];
    const chart = key.closest(".chart");
    chart.classList.add("picking");
    for (const element of chart.querySelectorAll(`.series-${series}`)) element.classList.add("picked");
  }

  // Pins a name of a legend, or lets it go if it was pinned.
  function pin(key) {
    const before = document.querySelector(PINNED);
    before?.classList.remove("pinned");
    if (key !== before) key?.classList.add("pinned");
    pick(document);
  }

  function attend(target) {
    point(target.closest?.(".chart .tip") ?? null);
    pick(target);
  }

  document.addEventListener("pointerover", (event) => event.pointerType !== "touch" && attend(event.target));
  // A finger cannot hover, so the first tap on a link shows its tooltip, and the second follows it.
  document.addEventListener("pointerdown", (event) => {
    const tip = event.target.closest(".chart .tip");
    tapIsFirst = event.pointerType === "touch" && tip !== null && tip !== pointed;
    attend(event.target);
  });
  document.addEventListener("click", (event) => {
    if (tapIsFirst && event.detail > 0) event.preventDefault();
    tapIsFirst = false;
    const key = event.target.closest("[data-series]");
    if (key) pin(key);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("[data-series]")) pin(event.target);
    if (event.key !== "Escape") return;
    point(null);
    pin(null);
  });
  addEventListener("resize", () => attend(document));

  // Horizons first, then columns and series as they are drawn, and last the many tasks, from left to right.
  function tipsOf(area) {
    const all = (selector) => [...area.querySelectorAll(selector)];
    const x = (task) => parseFloat(task.querySelector("circle").getAttribute("cx"));
    if (area.matches(".legend")) return all("[data-series]");
    return [...all(".level"), ...all(".tip:not(.level, .task)"), ...all(".task").sort((a, b) => x(a) - x(b))];
  }

  // In a table, up and down stay in the column.
  function tipInColumn(tips, from, step) {
    const column = tips.filter((tip) => tip.parentElement.cellIndex === from.parentElement.cellIndex);
    return column[column.indexOf(from) + step];
  }

  function tipAfterKey(area, key) {
    const tips = tipsOf(area);
    const at = tips.indexOf(document.activeElement);
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[key];
    if (!step) return { Home: tips[0], End: tips.at(-1) }[key];
    if (at < 0) return tips.at(step > 0 ? 0 : -1);
    const staysInColumn = area.matches(".heat") && (key === "ArrowUp" || key === "ArrowDown");
    return (staysInColumn ? tipInColumn(tips, tips[at], step) : tips[at + step]) ?? tips[at];
  }

  // Each plot, heat map and legend is one stop for the Tab key, and the arrows move within it.
  for (const area of document.querySelectorAll(".plot > svg, .heat, .legend:has([data-series])")) {
    area.tabIndex = 0;
    area.setAttribute("aria-description", "The arrow keys move within it.");
    for (const link of area.querySelectorAll("a")) link.tabIndex = -1;
    area.addEventListener("keydown", (event) => {
      const tip = event.altKey || event.ctrlKey || event.metaKey ? null : tipAfterKey(area, event.key);
      if (!tip) return;
      event.preventDefault();
      tip.tabIndex = -1;
      tip.focus();
      attend(tip);
    });
    area.addEventListener("focusout", (event) => event.target.closest(".pointed, [data-series]") && attend(document));
  }
})();
