// Publishes the heights of the sticky elements as CSS variables, so that none covers another.

const root = document.documentElement;

for (const element of document.querySelectorAll("#offline, #prompts, #meter")) {
  const publishHeight = () => root.style.setProperty(`--${element.id}-height`, `${element.offsetHeight}px`);
  new ResizeObserver(publishHeight).observe(element);
}
