// Searches the moves of every weekly brief for the words in the box of search.js.
// Each brief's moves.js calls addBrief. They load newest first, when the reader first turns to the box.
{
  const PAGE = 50, BRIEFS_AT_ONCE = 13;
  const box = document.querySelector("#search");
  const section = document.querySelector("#found");
  const [status, list, more] = ["[role=status]", "ol", "button"].map((part) => section.querySelector(part));
  const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u;
  const WORD = /[\p{L}\p{N}\p{M}]+/gu;
  const briefs = [];
  const corrected = new Set();
  let loading, matches = [], terms = [], isLoaded = false;

  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

  // Returns a test of folded text. A word matches the start of a word, without its plural "s". In a script
  // without spaces it matches anywhere.
  function termOf(word) {
    const stem = word.replace(/(?<=\p{L}{3}[^s])s$/u, "");
    const atStart = new RegExp(`(?<![\\p{L}\\p{N}])${stem}`, "u");
    const anywhere = UNSPACED.test(word);
    return (text) => text.includes(stem) && (anywhere || atStart.test(text));
  }

  // Every name of a company leads to all its names, so that moves from before a rename are found too.
  const allNames = new Map();
  for (const company of document.querySelectorAll("#companies li")) {
    const names = [company.firstChild.textContent, ...company.dataset.aliases.split("\n")];
    for (const name of names) if (name === names[0] || !allNames.has(name)) allNames.set(name, names.join(" "));
  }

  window.addBrief = (brief) => {
    for (const move of brief.moves) {
      const names = move.names.map((name) => allNames.get(name) ?? name);
      move.text = folded([...names, move.label, move.headline, ...move.passages].join(" "));
      if (brief.draft) move.flags.unshift("Unsent draft");
      else if (move.corrects) corrected.add(move.corrects);
    }
    briefs.push(brief);
    if (briefs.length % BRIEFS_AT_ONCE === 0) find();
  };

  function load() {
    // The web app puts them in the page itself.
    const scripts = briefs.length ? [] : section.dataset.scripts.split(" ").filter(Boolean);
    const loaded = (src) => new Promise((done) => {
      document.head.append(Object.assign(document.createElement("script"), { src, async: false, onload: done, onerror: done }));
    });
    loading ??= Promise.all(scripts.map(loaded)).then(() => {
      isLoaded = true;
      find();
    });
  }

  function element(tag, className, ...content) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...content);
    return made;
  }

  const holds = (text, term) => term(folded(text));

  function marked(text) {
    const pieces = text.split(/([\p{L}\p{N}\p{M}]+)/u);
    return pieces.map((piece) => (terms.some((term) => holds(piece, term)) ? element("mark", "", piece) : piece));
  }

  function row(move) {
    const flags = [...new Set([...move.flags, ...(corrected.has(move.id) ? ["Corrected later"] : [])])];
    const link = Object.assign(element("a", "", ...marked(move.headline)), { href: move.address });
    const story = element("div", "", element("h3", "", link));
    const beyondHeadline = terms.filter((term) => !holds(move.headline, term));
    const passage = move.passages.find((text) => beyondHeadline.some((term) => holds(text, term)));
    if (passage) story.append(element("blockquote", "", ...marked(passage)));
    const about = element(
      "div", "",
      element("p", "name", move.names.join(" and ")),
      element("p", "small", `${move.label} · ${move.date}`),
      element("p", "", ...flags.map((flag) => element("span", `flag ${flag.split(" ")[0].toLowerCase()}`, flag))),
    );
    return element("li", "row story", about, story);
  }

  function showUpTo(count) {
    list.append(...matches.slice(list.children.length, count).map(row));
    more.hidden = list.children.length === matches.length;
  }

  function outcome() {
    const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
    const missing = section.dataset.briefs - briefs.length;
    const found = matches.length ? `${count(matches.length, "move")}, newest brief first.` : "No move matches.";
    return missing > 0 ? `${found} ${count(missing, "brief")} could not be searched.` : found;
  }

  function find() {
    section.hidden = !box.value.trim();
    if (section.hidden) return;
    load();
    terms = (folded(box.value).match(WORD) ?? []).map(termOf);
    const isMatch = (move) => terms.every((term) => term(move.text));
    matches = terms.length ? briefs.flatMap((brief) => brief.moves.filter(isMatch)) : [];
    status.textContent = isLoaded ? outcome() : "Searching…";
    list.replaceChildren();
    showUpTo(history.state?.shown ?? PAGE);
  }

  box.addEventListener("focus", load);
  box.addEventListener("input", find);
  more.addEventListener("click", () => {
    showUpTo(list.children.length + PAGE);
    history.replaceState({ shown: list.children.length }, "");
  });
}
