// Narrows the index to the companies whose names hold what is typed. Enter opens the first.
const search = document.querySelector("#search");
const companies = [...document.querySelectorAll("#companies li")];
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();

search.addEventListener("input", () => {
  const wanted = plain(search.value);
  for (const company of companies) company.hidden = !plain(company.firstChild.textContent).includes(wanted);
  for (const list of document.querySelectorAll("section.list")) list.hidden = wanted !== "";
  const found = companies.some((company) => !company.hidden);
  document.querySelector("#companies [role=status]").textContent = found ? "" : "No company matches.";
});
search.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && search.value) companies.find((company) => !company.hidden)?.firstChild.click();
});
search.hidden = false;
