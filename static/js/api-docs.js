/** A plugin that gives Swagger UI's page the structure that screen readers need. `SWAGGER_UI_SETTINGS` names it. */

/** @param {{ React: { createElement: (type: unknown, props: unknown, ...children: unknown[]) => unknown } }} system */
function accessibleSwagger({ React: { createElement } }) {
  return {
    // A path is inside the button that opens it, where a link cannot be reached. Opening it still sets the address.
    components: { DeepLink: (/** @type {{ text: string }} */ { text }) => createElement("span", null, text) },
    wrapComponents: {
      InfoContainer: (/** @type {unknown} */ info) => (/** @type {unknown} */ props) =>
        createElement("section", { "aria-label": "About this API" }, createElement(info, props)),
      operations: (/** @type {unknown} */ operations) => (/** @type {unknown} */ props) =>
        createElement("div", null, createElement("h2", null, "Endpoints"), createElement(operations, props)),
    },
  };
}

Object.assign(globalThis, { accessibleSwagger });
