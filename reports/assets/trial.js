// j and k go to the next and previous turn, n and p to one with a finding. Other keys tick their box.
addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  const tools = document.querySelector(".tools");
  if (ctrlKey || metaKey || altKey || !tools) return;
  document.getElementById("key-" + key)?.click();
  const way = { j: 1, k: -1, n: 1, p: -1 }[key];
  if (!way) return;
  const box = element => element?.getBoundingClientRect();
  const edge = Math.max(box(tools).bottom, 0), marked = box(document.querySelector("article:target"));
  const here = marked?.bottom > edge && marked.top < innerHeight ? marked.top : edge;
  const turns = [...document.querySelectorAll("jk".includes(key) ? "article" : ".found")];
  const turn = (way > 0 ? turns : turns.reverse()).find(turn => turn.offsetParent && way * (box(turn).top - here) > 1);
  if (turn) location.replace("#" + turn.id);
});
