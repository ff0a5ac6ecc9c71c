import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  js.configs.recommended,
  // Tests hand functions to the browser.
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  ...typescript.configs.strictTypeChecked.map((config) => ({
    ...config,
    files: ["tools/**/*.{js,ts}"],
  })),
  {
    files: ["tools/**/*.{js,ts}"],
    languageOptions: { parserOptions: { project: true } },
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "A user's names must stay text: see elements.ts.",
        })),
      ],
    },
  },
];
