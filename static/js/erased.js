// Deletes the outbox entries of each erased participant from localStorage.

for (const { dataset } of document.querySelectorAll("[data-erased]")) {
  for (const key of Object.keys(localStorage)) {
    if (key.startsWith(`bisociate:${dataset.erased}:`)) localStorage.removeItem(key);
  }
}
