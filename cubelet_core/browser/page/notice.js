// What covers the page while it loads, and after it has ended or failed. All that it shows stays text.

const notice = document.getElementById("notice");
const [progress, message, details, again] = ["progress", "p", "pre", "button"].map((tag) => notice.querySelector(tag));
let isFinal = false;

again.addEventListener("click", () => location.reload());

// Without a `fraction`, the bar only shows that something is going on.
export function showProgress(text, fraction) {
  if (isFinal) return;
  message.textContent = text;
  if (fraction === undefined) progress.removeAttribute("value");
  else progress.value = fraction;
}

export function hideNotice() {
  notice.hidden = !isFinal;
}

// The first call is the one that stays.
export function showEnd(text, more = "") {
  if (isFinal) return;
  isFinal = true;
  document.exitPointerLock?.();
  message.textContent = text;
  details.textContent = more;
  details.hidden = !more;
  progress.hidden = true;
  notice.hidden = again.hidden = false;
  details.scrollTop = details.scrollHeight; // the last call is the one that failed
}
