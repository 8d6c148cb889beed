// Narrows the index to the companies whose names or aliases hold what is typed. Enter opens the first.
// What is typed lives in the address, so that it survives Back and can be linked to.
const search = document.querySelector("#search");
const companySection = document.querySelector("#companies");
const companies = [...companySection.querySelectorAll("li")];
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();
const namesOf = (company) => [company.firstChild.textContent, ...(company.dataset.aliases?.split("\n") ?? [])].filter(Boolean);

function narrow() {
  const wanted = plain(search.value);
  for (const company of companies) company.hidden = !namesOf(company).some((name) => plain(name).includes(wanted));
  const shown = companies.filter((company) => !company.hidden);
  // A company's battlecard and on-demand dossiers are listed under its name.
  const names = new Set(shown.flatMap(namesOf));
  for (const list of document.querySelectorAll("section.list")) {
    const reports = [...list.querySelectorAll("li")];
    for (const report of reports) {
      const title = report.querySelector("h3").textContent;
      report.hidden = !names.has(title) && !plain(title).includes(wanted);
    }
    list.hidden = reports.every((report) => report.hidden);
  }
  companySection.hidden = !shown.length;
}

search.addEventListener("input", narrow);
search.addEventListener("input", (event) => {
  if (event.isTrusted) history.replaceState(null, "", search.value ? `#${new URLSearchParams({ q: search.value })}` : "#");
});
search.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !search.value) return;
  // Part of a name may be a word that is being searched for, so only the start of one opens a dossier.
  companies.find((company) => namesOf(company).some((name) => plain(name).startsWith(plain(search.value))))?.firstChild.click();
});
for (const arrival of ["pageshow", "hashchange"]) {
  addEventListener(arrival, () => {
    search.value = new URLSearchParams(location.hash.slice(1)).get("q") ?? "";
    search.dispatchEvent(new Event("input"));
    if (location.hash === "#companies") companySection.scrollIntoView();
  });
}
search.autocomplete = "off";
search.hidden = false;
