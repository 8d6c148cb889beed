// Filters the list of moves. The choice lives in the address, so that it can be linked to.
const form = document.querySelector(".filters");
const menus = [...form.querySelectorAll("select")];
const moves = [...document.querySelectorAll("#moves > li")];

function filter() {
  for (const move of moves) {
    move.hidden = menus.some((menu) => menu.value && menu.value !== move.dataset[menu.name]);
  }
  form.querySelector("output").value = `${moves.filter((move) => !move.hidden).length} of ${moves.length} shown`;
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
