// Keeps a run's progress up to date without moving the focus, and opens the next page once the run ends.
const going = document.querySelector("#going");

async function refresh() {
  try {
    const reply = await fetch(going.dataset.page);
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("#going");
    if (!fresh) return location.replace(going.dataset.page);
    const [step, freshStep] = [going, fresh].map((run) => run.querySelector(".step"));
    if (step.textContent !== freshStep.textContent) {
      step.textContent = freshStep.textContent;
      going.querySelector("progress").replaceWith(fresh.querySelector("progress"));
    }
  } catch {
    going.querySelector(".step").textContent = "The app is not answering. Trying again…";
  }
  setTimeout(refresh, 1000);
}
setTimeout(refresh, 1000);
