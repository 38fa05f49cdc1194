// Tab skips the links, so that it goes from one team's fields to the next. Shift+Enter follows the row's link instead.
document.addEventListener("keydown", (event) => {
  const row = event.target.closest(".marks tr");
  if (!(row && event.key === "Enter" && event.shiftKey)) return;
  event.preventDefault();
  row.querySelector("a.writeup")?.click();
});

// As after Tab, typing replaces the points that the page begins at.
document.querySelector(".marks [autofocus]")?.select();
