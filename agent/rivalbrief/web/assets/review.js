// Adds keys to the review page, and sends its quick forms without losing the reviewer's place or typing.
// Every form also works without this script.
document.documentElement.classList.add("has-script");

const POLL_MILLISECONDS = 1500;
const byId = (id) => document.getElementById(id);
const moves = () => [...document.querySelectorAll("li.move:not(.leaving)")];
const currentMove = () => document.activeElement.closest("li.move");
const isUnsaved = (field) => field.value !== field.defaultValue || "unsaved" in field.dataset;

// Sending. Actions queue up, so that each is recorded in the order in which it was made.

let queue = Promise.resolve();
let waiting = 0;

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!("quick" in form.dataset)) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  const action = form.getAttribute("action");
  const body = new URLSearchParams(new FormData(form, event.submitter));
  if (!body.has("direction")) form.ariaBusy = "true"; // only a shift means more when it is repeated
  const move = form.closest("li.move");
  if ("leaves" in form.dataset) {
    const place = moves().indexOf(move);
    move.classList.add("leaving");
    (moves()[place] ?? moves().at(-1))?.focus({ preventScroll: true });
  } else if (move) {
    move.focus({ preventScroll: true });
  }
  enqueue(() => send(form, action, body));
});

function enqueue(action) {
  waiting += 1;
  queue = queue.then(action).finally(() => (waiting -= 1));
}

async function send(form, action, body) {
  try {
    const response = await fetch(action, { method: "POST", body });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (page.getElementById("opening")) show(page, form, body);
    else fail(form, (page.querySelector(".problem") ?? page.body).textContent);
  } catch (error) {
    console.error(error);
    fail(form, "rivalbrief did not answer, so that may not be saved. Check that it is running, and try again.");
  }
}

// Leaves the page, and whatever was typed into it, as it is.
function fail(form, message) {
  form.ariaBusy = null;
  form.closest("li.move")?.classList.remove("leaving");
  say(message);
}

function say(message) {
  const notice = Object.assign(document.createElement("p"), { className: "flash", textContent: message });
  byId("flash").replaceChildren(notice);
}

// Replaces the page by its new state, with the same move in the same place on the screen.
function show(page, sentForm, sent) {
  const focused = document.activeElement;
  const move = currentMove();
  const inView = moves().find((other) => other.getBoundingClientRect().bottom > 0);
  const anchor = "leaves" in sentForm.dataset ? inView : (move ?? inView);
  const top = anchor?.getBoundingClientRect().top;
  const section = move?.closest("section").firstElementChild.textContent;
  const follower = move && moves()[moves().indexOf(move) + 1];
  const sentPanel = sentForm.closest("details");
  const homeless = keepPanels(page, sentPanel);
  for (const leaving of document.querySelectorAll(".leaving")) {
    if (waiting > 1) page.getElementById(leaving.id)?.classList.add("leaving");
  }
  byId("main").replaceWith(page.getElementById("main"));
  byId("flash").replaceChildren(...page.getElementById("flash").childNodes);
  for (const text of homeless) showLostWords(text);
  undoForms.delete(sent.get("keys"));
  rememberUndo();

  const newSection = move && byId(move.id)?.closest("section").firstElementChild.textContent;
  if (follower && newSection && newSection !== section && !sent.has("keys")) offerWayBack(follower.id);

  const sameAnchor = anchor && byId(anchor.id);
  if (sameAnchor && scrollY > 0) scrollBy(0, sameAnchor.getBoundingClientRect().top - top);
  const problem = document.querySelector("p.problem");
  const target = [
    problem && Object.assign(problem, { tabIndex: -1 }),
    focused.isConnected && focused !== document.body && focused,
    byId(`move-${sent.get("move")}`),
    move && byId(move.id),
    sentPanel && byId(sentPanel.id)?.querySelector("summary"),
  ].find(Boolean);
  target?.focus({ preventScroll: true });
  target?.scrollIntoView({ block: "nearest" });
  watchPublishing();
}

// Carries the other open or half-written panels over whole, so that each still says which text it replaces.
// Returns the unsaved words whose move has left the brief.
function keepPanels(page, sentPanel) {
  const homeless = [];
  for (const panel of document.querySelectorAll("#main .tools details")) {
    const field = panel.querySelector("textarea");
    const hasWords = field && isUnsaved(field);
    if (panel.id === sentPanel?.id || !(panel.open || hasWords)) continue;
    const fresh = page.getElementById(panel.id);
    if (fresh) fresh.replaceWith(panel);
    else if (hasWords) homeless.push(field.value);
  }
  return homeless;
}

// The screen follows a move into another section, from where the reviewer can return to carry on.
function offerWayBack(id) {
  const button = Object.assign(document.createElement("button"), { className: "link way-back", textContent: "Back to my place" });
  button.addEventListener("click", () => {
    button.remove();
    byId(id)?.focus();
  });
  document.querySelector("#flash .dismiss")?.before(button);
}

function showLostWords(text) {
  const message = `The move that you were writing on has left the brief. You wrote: “${text}”`;
  byId("opening").before(Object.assign(document.createElement("p"), { className: "problem", textContent: message }));
}

addEventListener("beforeunload", (event) => {
  if (waiting || [...document.querySelectorAll(".tools textarea")].some(isUnsaved)) event.preventDefault();
});

// The key u takes back the actions made on this page, the latest first, and never a colleague's.

const undoForms = new Map(); // by the keys of the corrections that each undoes

function rememberUndo() {
  const form = document.querySelector("#flash form[data-undo]");
  if (form) undoForms.set(form.elements.keys.value, form);
}

function undoLatest() {
  const form = [...undoForms.values()].at(-1);
  if (!form) return say("Nothing that you did on this page is left to undo. Earlier changes are listed at its foot.");
  return send(form, form.getAttribute("action"), new URLSearchParams(new FormData(form)));
}

// Publishing goes on in the background, and the page says so if it fails.

let poll;

function watchPublishing() {
  clearTimeout(poll);
  if (!("publishing" in byId("publishing").dataset)) return;
  poll = setTimeout(async () => {
    const state = await fetch("/publishing").then((response) => response.json()).catch(() => null);
    if (!state) return; // the server has gone, which the next action reports
    const notice = byId("publishing");
    notice.querySelector("span").textContent = state.problem;
    notice.hidden = !state.problem;
    if (state.busy) watchPublishing();
  }, POLL_MILLISECONDS);
}

// Panels and keys.

document.addEventListener("click", (event) => {
  if (event.target.matches(".dismiss")) return byId("flash").replaceChildren();
  // The second click of a double click may find another move's button under the pointer.
  if (event.detail > 1 && event.target.closest("[data-leaves]")) return event.preventDefault();
  const panel = event.target.closest(".tools summary")?.parentElement;
  if (!panel || panel.open) return;
  event.preventDefault();
  openPanel(panel);
});

document.addEventListener("reset", (event) => {
  delete event.target.elements.text.dataset.unsaved;
  closePanel(event.target.closest("details"));
});

// The focus moves at once, so that the next key is typed into the field and not taken for a command.
function openPanel(panel) {
  panel.open = true;
  const field = panel.querySelector("textarea, button:enabled");
  field.focus();
  field.setSelectionRange?.(field.value.length, field.value.length);
}

function closePanel(panel) {
  panel.open = false;
  panel.querySelector("summary").focus();
}

function step(by) {
  const wayBack = document.querySelector(".way-back");
  if (wayBack && by > 0) return wayBack.click();
  wayBack?.remove();
  const all = moves();
  const place = all.indexOf(currentMove());
  const next = place < 0 ? all.find((move) => move.getBoundingClientRect().top >= 0) : all[place + by];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("keydown", (event) => {
  if (!byId("keys") || event.isComposing) return;
  const panel = event.target.closest(".tools details[open]");
  const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey); // Ctrl with Alt types [ on some keyboards
  if (panel && event.key === "Escape") return closePanel(panel);
  if (event.target.matches("textarea")) {
    if (event.key === "Enter" && isShortcut) event.target.form.requestSubmit();
    return;
  }
  if (isShortcut || panel) return;
  if (event.key === "j" || event.key === "k") return step(event.key === "j" ? 1 : -1);
  if (event.repeat) return;
  if (event.key === "u") return enqueue(undoLatest);
  const control = (event.key === "i" ? document : currentMove())?.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("summary")) openPanel(control.parentElement);
  else control.click();
});

rememberUndo();
watchPublishing();
