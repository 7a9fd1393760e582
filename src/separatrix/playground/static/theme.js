// The page is light or dark as the system is, until the button chooses the other. It runs before the first paint.

{
  const system = matchMedia("(prefers-color-scheme: dark)");

  const apply = () => {
    document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
  };

  addEventListener("click", ({ target }) => {
    if (target.id !== "theme") return;
    if (localStorage.getItem("theme") === (system.matches ? "light" : "dark")) localStorage.removeItem("theme");
    else localStorage.setItem("theme", system.matches ? "light" : "dark");
    apply();
  });
  apply();
}
