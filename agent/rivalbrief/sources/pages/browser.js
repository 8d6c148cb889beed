// Functions that browser.py runs in a watched page.

// Returns the page's HTML, marked with what style sheets hide or strike through.
function shownHtml() {
  const copy = document.documentElement.cloneNode(true);
  const copies = copy.querySelectorAll("body *");
  document.querySelectorAll("body *").forEach((element, at) => {
    const style = getComputedStyle(element);
    if (style.display === "none" || style.visibility === "hidden") copies[at].setAttribute("hidden", "");
    if (style.textDecorationLine.includes("line-through")) copies[at].style.textDecoration = "line-through";
  });
  return copy.outerHTML;
}

// Uses one control of the billing switch: the smallest element with controls that names both billings.
function useSwitch(words, number) {
  const controls = "button, label, a, input, option, [role], [tabindex], [onclick]";
  const namesBoth = (text) => text.length < 120 && words.every((list) => list.some((word) => text.includes(word)));
  const holders = [...document.querySelectorAll("body *:not(script, style)")].filter(
    (element) => element.children.length > 1 && element.checkVisibility() && namesBoth(element.textContent.replace(/\s+/g, " ").toLowerCase()),
  );
  const smallest = holders.filter((holder) => !holders.some((other) => other !== holder && holder.contains(other)));
  const parts = smallest.flatMap((holder) => [...holder.querySelectorAll(controls), ...holder.querySelectorAll("*")]);
  const control = [...new Set(parts)].slice(0, 8)[number];
  if (!control) return "none";
  if (control.tagName === "OPTION") {
    control.selected = true;
    control.closest("select").dispatchEvent(new Event("change", { bubbles: true }));
  } else {
    control.dispatchEvent(new MouseEvent("mousedown", { bubbles: true }));
    control.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
  }
  return "used";
}
