const style = getComputedStyle(document.documentElement);
const colours = {};
export const $ = (id) => document.getElementById(id);
export const colour = (name) => (colours[name] ??= style.getPropertyValue(`--${name}`));
export const seen = (point) => point?.[0] != null;
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const title = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
export const sideOf = (name, otherwise) => colour(name.match(/^(left|right)/)?.[0] ?? otherwise);

const MESSAGE_MILLISECONDS = 8000;
let messageTimer;

/** A line over the picture, for a while. Whether edits are saved is for the header to say. */
export function tell(text, isError = false) {
  Object.assign($("message"), { textContent: text, className: isError ? "error" : "", hidden: !text });
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => ($("message").hidden = true), MESSAGE_MILLISECONDS);
}

/** How many items come before the first for which `isPast` holds. */
export function bisect(items, isPast) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function clock(seconds, decimals) {
  const rounded = Number(seconds.toFixed(decimals));
  const minutes = Math.floor(rounded / 60);
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

/** A cleared context that counts in the page's pixels, whatever the screen's are. */
export function freshContext(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}
