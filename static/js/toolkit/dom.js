/** Building and finding elements. Strings always become text, never markup. */

/**
 * Builds an element. An attribute that is `false`, `null` or `undefined` is left out, and one such as `onclick` is a
 * listener.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} [attributes]
 * @param {...(Node | string | false | null | undefined)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name.slice(2), value);
    else if (value === true) made.setAttribute(name, "");
    else if (value !== false && value !== null && value !== undefined) made.setAttribute(name, String(value));
  }
  for (const child of children) if (child) made.append(child);
  return made;
}

/**
 * The element that the page's template must hold.
 * @template {Element} Kind
 * @param {string} selector
 * @param {new () => Kind} kind
 * @param {ParentNode} [within]
 * @returns {Kind}
 */
export function find(selector, kind, within = document) {
  const found = within.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`The page has no ${kind.name} at ${selector}`);
  return found;
}

/**
 * What the template's `json_script` filter stored.
 * @param {string} id
 * @returns {any}
 */
export function pageData(id) {
  return JSON.parse(find(`#${id}`, HTMLScriptElement).text);
}

/**
 * A function that refills an element only when what it shows has changed, which keeps focus, sound and scrolling alive.
 * @param {Element} holder
 * @returns {(subject: unknown, build: () => (Node | string | false | null | undefined)[]) => void}
 */
export function refiller(holder) {
  let shown = "";
  return (subject, build) => {
    const wanted = JSON.stringify([subject]);
    if (wanted === shown) return;
    shown = wanted;
    holder.replaceChildren(...build().flatMap((child) => child || []));
  };
}
