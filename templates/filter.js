// Filters the whole page. The choice lives in the address, so that it can be linked to.
const form = document.querySelector(".filters");
const menus = [...form.querySelectorAll("select")];
const notice = document.querySelector(".filtered");
const moves = [...document.querySelectorAll("#moves > li")];
const tiers = new Map([...form.elements.competitor.options].map((option) => [option.value, option.dataset.tier]));

// A figure or an answer has no type, so choosing a type hides it.
function matches(item, menu) {
  const value = item.dataset[menu.name] ?? (menu.name === "tier" ? tiers.get(item.dataset.competitor) : "");
  return value === menu.value;
}

function filter() {
  const chosen = menus.filter((menu) => menu.value);
  for (const section of document.querySelectorAll("main section")) {
    const items = [...section.querySelectorAll("[data-competitor]")];
    for (const item of items) item.hidden = !chosen.every((menu) => matches(item, menu));
    section.hidden = items.length > 0 && items.every((item) => item.hidden) && !section.contains(form);
  }
  const shown = moves.filter((move) => !move.hidden).length;
  form.querySelector("output").value = `${shown} of ${moves.length} shown`;
  if (!notice) return;
  // Paper has no menus, so the choice is also said in words.
  const choice = chosen.map((menu) => `${menu.labels[0].textContent}: ${menu.selectedOptions[0].text}`).join(", ");
  notice.textContent = shown ? `Filtered to ${shown} of ${moves.length} moves. ${choice}.` : `No moves match. ${choice}.`;
  notice.hidden = !chosen.length;
}

function readAddress() {
  const chosen = new URLSearchParams(location.hash.slice(1));
  for (const menu of menus) menu.value = chosen.get(menu.name) ?? "";
  filter();
}

form.addEventListener("change", () => {
  const chosen = menus.filter((menu) => menu.value).map((menu) => [menu.name, menu.value]);
  history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
  filter();
});
addEventListener("hashchange", readAddress);
form.hidden = false;
readAddress();
