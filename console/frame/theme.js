// The choice between the system's theme, light and dark.
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { announce } from "../lib/page.js";
import { remember } from "../lib/storage.js";

const THEMES = [
  { name: "system", iconName: "screen" },
  { name: "light", iconName: "sun" },
  { name: "dark", iconName: "moon" },
];

/** A button that steps through the themes. */
export function themeButton() {
  const { dataset } = document.documentElement;
  const theme = (ahead = 0) => THEMES[(Math.max(0, THEMES.findIndex(({ name }) => name === dataset.theme)) + ahead) % THEMES.length];
  const button = h("button", { type: "button", class: "button quiet icon-only" });
  const show = () => {
    button.title = button.ariaLabel = `Theme: ${theme().name}. Change to ${theme(1).name}`;
    fill(button, icon(theme().iconName));
  };
  button.addEventListener("click", () => {
    dataset.theme = theme(1).name;
    remember("localStorage", "theme", theme().name);
    announce(`Theme: ${theme().name}`);
    show();
  });
  show();
  return button;
}
