// Keeps a form from being sent twice, and lets its button say that it is waiting.
addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  if (form.dataset.busy && event.submitter) {
    event.submitter.dataset.idle = event.submitter.textContent;
    event.submitter.textContent = form.dataset.busy;
  }
});

// The Back button may restore a page as it was left.
addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll("form[aria-busy]")) form.ariaBusy = null;
  for (const button of document.querySelectorAll("[data-idle]")) button.textContent = button.dataset.idle;
});
