// Applies the theme that theme.js stored. A module would run after the first paint, and flash.
try {
  document.documentElement.dataset.theme = localStorage.getItem(`handgate:${location.pathname}:theme`) ?? "system";
} catch {
  // Storage is forbidden, so the system's theme holds.
}
