// Asks for the page again every few seconds, and swaps in the parts that have changed.
const PAUSE = 2000;
const partsOf = page => new Map([...page.querySelectorAll("[data-part]")].map(part => [part.id, part]));
const received = new Map([...partsOf(document)].map(([id, part]) => [id, part.outerHTML]));
let stamp = document.documentElement.dataset.stamp;

async function refresh() {
  const response = await fetch(location.href, { headers: { "If-None-Match": `"${stamp}"` } });
  if (response.status === 304) return;
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const parts = partsOf(page);
  if (page.title !== document.title || parts.size !== received.size) return location.reload();
  stamp = page.documentElement.dataset.stamp;
  for (const [id, part] of parts) {
    if (received.get(id) === part.outerHTML) continue;
    received.set(id, part.outerHTML);
    await swap(document.getElementById(id), document.importNode(part, true));
  }
}

// The reader's ticks, focus and place in a list stay, and pictures that are in sight do not blink.
async function swap(old, part) {
  const box = old.getBoundingClientRect();
  if (box.top < innerHeight && box.bottom > 0) {
    const images = [...part.querySelectorAll("img")];
    for (const image of images) image.loading = "eager";
    await Promise.allSettled(images.map(image => image.decode()));
  }
  for (const tick of part.querySelectorAll("input")) {
    tick.checked = document.getElementById(tick.id)?.checked ?? tick.checked;
  }
  const listOf = one => one.querySelector(".scroll") ?? one;
  const { scrollTop, scrollLeft } = listOf(old);
  const focused = old.contains(document.activeElement) && document.activeElement.id;
  old.replaceWith(part);
  listOf(part).scrollTo(scrollLeft, scrollTop);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

let latest = Promise.resolve();
function refreshInTurn() {
  const tell = isLost => () => { document.getElementById("lost").hidden = !isLost; };
  return (latest = latest.then(refresh).then(tell(false), tell(true)));
}

document.addEventListener("change", ({ target }) => {
  if (target.name !== "trial") return;
  const address = new URL(location.href);
  address.searchParams.set("study", document.getElementById("trials").dataset.study);
  address.searchParams[target.checked ? "append" : "delete"]("trial", target.value);
  history.replaceState(null, "", address);
  refreshInTurn();
});

(async () => {
  while (true) {
    await new Promise(resolve => setTimeout(resolve, PAUSE));
    if (!document.hidden) await refreshInTurn();
  }
})();
