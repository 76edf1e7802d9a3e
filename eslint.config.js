import js from "@eslint/js";
import globals from "globals";

const markup = "Users' text must stay text: build elements with dom.js.";
const tooNew = "The oldest browsers that the README names lack this.";

export default [
  { ignores: [".venv/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "prefer-const": ["error", { destructuring: "all" }],
      "no-var": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: markup })),
        { object: "AbortSignal", property: "any", message: tooNew },
        ...["groupBy", "withResolvers", "fromAsync", "showPopover"].map((property) => ({ property, message: tooNew })),
      ],
      "no-restricted-syntax": ["error", { selector: "CallExpression > Literal[value=/:popover-open/]", message: tooNew }],
      "no-restricted-globals": ["error", { name: "Audio", message: "Every sound goes through player.js." }],
    },
  },
  { files: ["static/js/toolkit/player.js"], rules: { "no-restricted-globals": "off" } },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
];
